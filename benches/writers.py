"""Writes the made-up stacks of profiles.py as each profiler or debugger would, for formats.py."""

import json
import random
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, groupby

from profiles import Frame, Stack, file, message, name, varint

THREADS = 8


def address(frame: Frame) -> int:
    return 0x55D0C0A00000 + 64 * frame[0] + frame[1]


def file_name(function: int) -> str:
    return file(function).rsplit("/", 1)[1]


@dataclass(slots=True)
class Node:
    frame: Frame
    number: int
    caller: int
    depth: int
    total: int = 0
    own: int = 0
    callees: list[int] = field(default_factory=list)


def call_tree(stacks: list[Stack]) -> tuple[list[Node], list[int]]:
    """The nodes in pre-order, from a root that is no frame, and each sample's leaf."""
    nodes = [Node((0, 0), 0, -1, 0)]
    path = nodes[:]
    leaves: dict[Stack, int] = {}
    for stack, repeats in groupby(sorted(stacks)):
        samples = len(list(repeats))
        for depth, frame in enumerate(stack, 1):
            if depth == len(path) or path[depth].frame != frame:
                path[depth - 1].callees.append(len(nodes))
                nodes.append(Node(frame, len(nodes), path[depth - 1].number, depth))
                path[depth:] = nodes[-1:]
        for node in path[: len(stack) + 1]:
            node.total += samples
        path[len(stack)].own += samples
        leaves[stack] = path[len(stack)].number
    return nodes, [leaves[stack] for stack in stacks]


def without_lines(stacks: list[Stack]) -> list[Stack]:
    return [tuple((f, 0) for f, _ in stack) for stack in stacks]


def distinct(stacks: list[Stack]) -> Iterator[tuple[Stack, int]]:
    """Each stack with its count, the rarest first."""
    counted = [(stack, len(list(repeats))) for stack, repeats in groupby(sorted(stacks))]
    random.Random(1).shuffle(counted)
    return iter(sorted(counted, key=lambda entry: entry[1]))


def dtrace(stacks: list[Stack]) -> Iterable[str]:
    for stack, samples in distinct(stacks):
        yield "\n" + "".join(f"              shop`{name(f)}+{line:#x}\n" for f, line in reversed(stack))
        yield f"{samples:17}\n"


def bpftrace(stacks: list[Stack]) -> Iterable[str]:
    for stack, samples in distinct(stacks):
        yield "@[\n" + "".join(f"    {name(f)}+{line}\n" for f, line in reversed(stack)) + f"]: {samples}\n"


def macos_sample(stacks: list[Stack]) -> Iterable[str]:
    yield "Analysis of sampling shop (pid 700) every 1 millisecond\nCall graph:\n"
    yield f"    {len(stacks)} Thread_700   DispatchQueue_1: com.apple.main-thread  (serial)\n"
    for node in call_tree(stacks)[0][1:]:
        (f, line), bars = node.frame, ("+ ! : | " * node.depth)[: 2 * node.depth]
        place = f"[{address(node.frame):#x}]  {file_name(f)}:{line}"
        yield f"    {bars}{node.total} {name(f)}  (in shop) + {line}  {place}\n"
    yield "\nTotal number in stack (recursive counted multiple, when >=5):\n"


def visual_studio(stacks: list[Stack]) -> Iterable[str]:
    """inferno reads only tables that start with these eight columns."""
    yield "Level,Function Name,Number of Calls,Elapsed Inclusive Time %,Elapsed Exclusive Time %,"
    yield "Avg Elapsed Inclusive Time,Avg Elapsed Exclusive Time,Module Name,Inclusive Samples,Exclusive Samples,\r\n"
    for node in call_tree(without_lines(stacks))[0]:
        total, own = (f'"{number:,}"' if number > 999 else number for number in (node.total, node.own))
        function, module = (name(node.frame[0]), "shop.exe") if node.depth else ("shop.exe", "")
        shares = f"{100 * node.total / len(stacks):.2f},{100 * node.own / len(stacks):.2f}"
        yield f'{node.depth},"{function}",{total},{shares},0.00,0.00,"{module}",{total},{own},\r\n'


def xctrace(stacks: list[Stack]) -> Iterable[str]:
    ids = count(1)
    known: dict[object, int] = {}

    def once(tag: str, key: object, attributes: str, content: Callable[[], object]) -> str:
        if (tag, key) in known:
            return f'<{tag} ref="{known[tag, key]}"/>'
        known[tag, key] = number = next(ids)
        return f'<{tag} id="{number}"{attributes}>{content()}</{tag}>'

    def source(f: int, line: int) -> str:
        path = once("path", file(f), "", lambda: file(f))
        return once("binary", 0, ' name="shop"', str) + f'<source line="{line}">{path}</source>'

    def frame(at: Frame) -> str:
        return once("frame", at, f' name="{name(at[0])}" addr="{address(at):#x}"', lambda: source(*at))

    def row(number: int, stack: Stack) -> list[str]:
        return [
            once("sample-time", number, f' fmt="{number} ms"', lambda: 1_000_000 * number),
            once("thread", 0, ' fmt="Main Thread  0x2bc (shop, pid: 700)"', str),
            once("thread-state", 0, ' fmt="Running"', lambda: "Running"),
            once("weight", 0, ' fmt="1.00 ms"', lambda: 1_000_000),
            once("backtrace", stack, "", lambda: "".join(map(frame, reversed(stack)))),
        ]

    yield '<?xml version="1.0"?>\n<trace-query-result>\n<node><schema name="time-profile"></schema>'
    yield from (f"<row>{''.join(row(*sample))}</row>\n" for sample in enumerate(stacks))
    yield "</node></trace-query-result>\n"


def perfview(stacks: list[Stack]) -> Iterable[str]:
    nodes, leaves = call_tree(without_lines(stacks))
    yield "<StackWindow>\n <StackSource>\n  <Frames>\n"
    yield from (f'   <Frame ID="{f}">shop!{name(f)}</Frame>\n' for f in sorted({n.frame[0] for n in nodes}))
    yield "  </Frames>\n  <Stacks>\n"
    for node in nodes[1:]:
        yield f'   <Stack ID="{node.number - 1}" CallerID="{node.caller - 1}" FrameID="{node.frame[0]}" />\n'
    yield "  </Stacks>\n  <Samples>\n"
    yield from (f'   <Sample ID="{at}" Time="{at}.500" StackID="{leaf - 1}" />\n' for at, leaf in enumerate(leaves))
    yield "  </Samples>\n </StackSource>\n</StackWindow>\n"


def cpuprofile(stacks: list[Stack]) -> Iterable[str]:
    nodes, leaves = call_tree(without_lines(stacks))

    def written(node: Node) -> dict[str, object]:
        f = node.frame[0]
        function, url, line = (name(f), f"file://{file(f)}", 8) if node.depth else ("(root)", "", -1)
        frame = {"functionName": function, "scriptId": str(f // 16), "url": url, "lineNumber": line, "columnNumber": 4}
        children = {"children": [callee + 1 for callee in node.callees]} if node.callees else {}
        ticks = {"positionTicks": [{"line": 10, "ticks": node.own}]} if node.own else {}
        return {"id": node.number + 1, "callFrame": frame, "hitCount": node.own, **children, **ticks}

    samples = {"samples": [leaf + 1 for leaf in leaves], "timeDeltas": [1000] * len(leaves)}
    document = {"nodes": list(map(written, nodes)), "startTime": 0, "endTime": 1000 * len(leaves), **samples}
    yield json.dumps(document, separators=(",", ":"))


def firefox_thread(number: int, stacks: list[Stack]) -> dict[str, object]:
    """With samply's columns, many of which hold one value throughout."""

    def table(rows: int, same: Mapping[str, object], **columns: Sequence[object]) -> dict[str, object]:
        return {"length": rows, **columns, **{key: [value] * rows for key, value in same.items()}}

    (_, *nodes), leaves = call_tree(stacks)
    frames = {frame: row for row, frame in enumerate(dict.fromkeys(node.frame for node in nodes))}
    functions = {f: row for row, f in enumerate(dict.fromkeys(f for f, _ in frames))}
    return {
        "name": "worker",
        "tid": 700 + number,
        "samples": table(
            len(leaves), {"timeDeltas": 1.015168, "weight": 1, "threadCPUDelta": 998}, stack=[n - 1 for n in leaves]
        ),
        "stackTable": table(
            len(nodes),
            {},
            frame=[frames[node.frame] for node in nodes],
            prefix=[node.caller - 1 if node.caller else None for node in nodes],
        ),
        "frameTable": table(
            len(frames),
            dict(inlineDepth=0, category=2, subcategory=0, nativeSymbol=None, innerWindowID=0, column=None),
            func=[functions[f] for f, _ in frames],
            line=[line for _, line in frames],
            address=[64 * f + line for f, line in frames],
        ),
        "funcTable": table(
            len(functions),
            dict(isJS=False, relevantForJS=False, resource=-1, lineNumber=None, columnNumber=None),
            name=[2 * row for row in functions.values()],
            fileName=[2 * row + 1 for row in functions.values()],
        ),
        "stringArray": [text(f) for f in functions for text in (name, file)],
    }


def firefox(stacks: list[Stack]) -> Iterable[str]:
    threads = [firefox_thread(number, stacks[number::THREADS]) for number in range(THREADS)]
    meta = {"preprocessedProfileVersion": 55, "interval": 1}
    yield json.dumps({"meta": meta, "threads": threads}, separators=(",", ":"))


def recording(stacks: list[Stack]) -> Iterable[bytes]:
    def record(tag: int, content: bytes) -> bytes:
        return varint(len(whole := message((tag, content)))) + whole

    places = {frame: place for place, frame in enumerate(sorted({frame for stack in stacks for frame in stack}))}
    yield b"stackfrac recording 1\n" + record(1, message((1, b"shop"))) + record(5, message((1, 1), (2, b"700")))
    yield from (record(2, text(f).encode()) for f in range(max(places)[0] + 1) for text in (name, file))
    for (f, line), place in places.items():
        yield record(3, message((1, place), (2, message((1, 2 * f + 1), (3, 2 * f + 2), (4, line)))))
    known: dict[tuple[int, Frame], int] = {}
    for stack in stacks:
        leaf, new = 0, []
        for frame in stack:
            if (leaf, frame) not in known:
                known[leaf, frame] = len(known) + 1
                new.append((leaf, places[frame]))
            leaf = known[leaf, frame]
        if new:
            yield record(4, message((1, new[0][0]), (2, b"".join(varint(place) for _, place in new))))
        yield record(6, message((1, 10_000), (2, varint(1) + varint(leaf) + varint(1))))
    yield record(13, message((1, 10_000 * len(stacks))))


def nettrace(stacks: list[Stack]) -> Iterable[bytes]:
    """Version 6, with each block's stacks before it, and the methods' names at the end."""

    def block(kind: int, content: bytes) -> bytes:
        return struct.pack("<I", kind << 24 | len(content)) + content

    def events(kind: int, rows: Iterable[tuple[int, bytes]]) -> bytes:
        start = bytes([0x8D, kind, 1])
        written = (start + varint(stack) + varint(1000) + varint(len(payload)) + payload for stack, payload in rows)
        return block(2, struct.pack("<HHQQ", 20, 1, 0, 0) + b"".join(written))

    def event_type(key: int, provider: bytes, number: int) -> bytes:
        row = bytes([key, len(provider)]) + provider + varint(number) + b"\0"
        return struct.pack("<H", len(row)) + row

    def method(f: int) -> bytes:
        names = "".join(f"{part}\0" for part in (*name(f).rsplit(".", 1), "void ()"))
        return struct.pack("<QQQIII", f + 1, 1, address((f, 0)), 64, 0x6000001 + f, 0) + names.encode("utf-16-le")

    yield b"Nettrace" + struct.pack("<III", 0, 6, 0) + block(1, bytes(16) + struct.pack("<QQII", 0, 10**6, 8, 0))
    profiler, rundown = b"Microsoft-DotNETCore-SampleProfiler", b"Microsoft-Windows-DotNETRuntimeRundown"
    yield block(3, bytes(2) + event_type(1, profiler, 0) + event_type(2, rundown, 144))
    for start in range(0, len(stacks), 1000):
        batch = stacks[start : start + 1000]
        ids = {stack: number for number, stack in enumerate(dict.fromkeys(batch), 1)}
        rows = (struct.pack(f"<I{len(stack)}Q", 8 * len(stack), *map(address, reversed(stack))) for stack in ids)
        yield block(5, struct.pack("<II", 1, len(ids)) + b"".join(rows))
        yield events(1, ((ids[stack], struct.pack("<I", 2)) for stack in batch)) + block(4, bytes(16))
    functions = sorted({f for stack in stacks for f, _ in stack})
    yield events(2, ((0, method(f)) for f in functions)) + block(0, b"")


@dataclass
class Dump:
    """A tool's text, as templates for str.format. Arguments differ from frame to frame, as in real dumps."""

    thread: str
    frame: str
    pause: str = ""
    after_thread: str = "\n"
    outermost_first: bool = False

    def __call__(self, stacks: list[Stack]) -> Iterable[str]:
        chance = random.Random(1)
        functions = {f for stack in stacks for f, _ in stack}
        texts = {f: {"name": name(f), "path": file(f), "file": file_name(f)} for f in functions}
        for number, stack in enumerate(stacks):
            if number % THREADS == 0:
                yield self.pause
            yield self.thread.format(id=THREADS - number % THREADS)
            for depth, (f, line) in enumerate(stack if self.outermost_first else reversed(stack)):
                value = 0xC000000000 + 16 * chance.getrandbits(20)
                yield self.frame.format(n=depth, line=line, at=address((f, line)), value=value, **texts[f])
            yield self.after_thread


DUMPS = {
    "jstack": Dump(
        '"worker-{id}" #{id} prio=5 tid=0x00007f0030146f60 nid=0x3ab{id} runnable\n'
        "   java.lang.Thread.State: RUNNABLE\n",
        "\tat {name}({file}:{line})\n",
        "Full thread dump OpenJDK 64-Bit Server VM (17.0.15+6 mixed mode, sharing):\n\n",
    ),
    "gdb": Dump(
        'Thread {id} (Thread 0x7f48e36196c0 (LWP 70{id}) "worker"):\n',
        "#{n:<2} {at:#018x} in {name} (this={value:#x}, rush=<optimized out>) at {path}:{line}\n",
    ),
    "lldb": Dump(
        "  thread #{id}, name = 'worker', stop reason = signal SIGSTOP\n",
        "    frame #{n}: {at:#018x} shop`{name}(this={value:#018x}, rush=<unavailable>) at {file}:{line}:5\n",
    ),
    "eu-stack": Dump("TID 70{id}:\n", "#{n:<2} {at:#018x} {name}\n    {path}:{line}:5\n", "PID 700 - process\n", ""),
    "goroutines": Dump(
        "goroutine {id} [runnable]:\n", "{name}({value:#x}, {{0x4f54c4, 0x1a}})\n\t{path}:{line} +0x77\n"
    ),
    "py-spy-dump": Dump(
        'Thread 70{id} (active): "worker"\n', "    {name} ({file}:{line})\n", "Process 700: python shop.py\n", ""
    ),
    "faulthandler": Dump(
        "Thread 0x00007fdc42a1cb8{id} (most recent call first):\n", '  File "{path}", line {line} in {name}\n'
    ),
    "traceback": Dump(
        "Traceback (most recent call last):\n",
        '  File "{path}", line {line}, in {name}\n    total += price(order)\n',
        after_thread="KeyboardInterrupt\n",
        outermost_first=True,
    ),
    "rust-backtrace": Dump("stack backtrace:\n", "{n:4}: {name}\n             at {path}:{line}:17\n"),
    "error-stack": Dump("Error: pause\n", "    at {name} ({path}:{line}:21)\n", after_thread=""),
    "node-inspect": Dump("debug> bt\n", "#{n} {name} {path}:{line}:20\n", after_thread=""),
    "windbg": Dump(
        "   {id}  Id: 1f40.2a1{id} Suspend: 1 Teb: 000000a1`52c1e000 Unfrozen\n"
        " # Child-SP          RetAddr               Call Site\n",
        "{n:02x} 000000a1`52{n:04x}a0 00007ff6`1a2b175f     shop!{name}+{line:#x} [{path} @ {line}]\n",
    ),
    "dotnet-stack": Dump("Thread (0x3A1{id}):\n  CPU_TIME\n", "  Shop!{name}(class Shop.Order,int32)\n"),
    "call-stack-window": Dump("", " \tShop.dll!{name}(Shop.Order order) Line {line}\tC#\n"),
}


def java_json(stacks: list[Stack]) -> Iterable[str]:
    for start in range(0, len(stacks), THREADS):
        listed = [[f"{name(f)}({file_name(f)}:{n})" for f, n in reversed(s)] for s in stacks[start : start + THREADS]]
        threads = [{"tid": str(tid), "name": "worker", "stack": stack} for tid, stack in enumerate(listed, 1)]
        yield json.dumps({"threadDump": {"time": "", "threadContainers": [{"threads": threads}]}}, indent=2) + "\n"
