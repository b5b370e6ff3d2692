#!/usr/bin/env python3
"""Writes one made-up profile in five formats, with its true counts, for read.py.

usage: benches/profiles.py FOLDER [--samples N] [--functions N] [--depth N] [--threads N] [--seed N]
"""

import argparse
import gzip
import json
import random
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

Frame = tuple[int, int]  # A function's number, and a line.
Stack = tuple[Frame, ...]  # Outermost first.

AREAS = ["Billing", "Catalog", "Gateway", "Ledger", "Routing", "Search", "Storage", "Telemetry"]


def name(function: int) -> str:
    return f"Shop.{AREAS[function % 8]}.Service{function // 16}.Handle{function}"


def file(function: int) -> str:
    return f"/home/dev/shop/src/{AREAS[function % 8].lower()}/Service{function // 16}.cs"


def simulate(samples: int, functions: int, depth: int, seed: int) -> list[Stack]:
    """A program that returns some way and calls on between samples, and often repeats itself."""
    chance = random.Random(seed)
    callees = [
        [(caller + chance.randrange(-40, functions // 20)) % functions for _ in range(chance.randint(1, 4))]
        for caller in range(functions)
    ]
    stacks: list[Stack] = []
    calls: list[Frame] = []
    running = 0
    while len(stacks) < samples:
        if stacks and chance.random() < 0.5:
            stacks.append(chance.choice(stacks))
            continue
        for _ in range(min(len(calls), int(chance.expovariate(0.1)))):
            running, _ = calls.pop()
        while chance.random() > (len(calls) / depth) ** 2 / 8:
            choice = min(int(chance.expovariate(2)), len(callees[running]) - 1)
            calls.append((running, 20 + 5 * choice))
            running = callees[running][choice]
        stacks.append((*calls, (running, chance.randint(10, 11))))
    return stacks


def folded(counts: Counter[Stack]) -> Iterable[str]:
    for stack, count in counts.items():
        yield ";".join(f"{name(f)} ({file(f)}:{line})" for f, line in stack) + f" {count}\n"


def perf_script(stacks: list[Stack], frames: dict[Frame, int], threads: int = 1) -> Iterable[str]:
    lines = {
        (f, line): f"\t{0x400000 + 64 * f + line:16x} {name(f)}+{line:#x} (/home/dev/shop/shop)\n"
        for f, line in frames
    }
    for number, stack in enumerate(stacks):
        yield f"shop {700 + number % threads:5} {50 + number / 1000:12.6f}:    1000000 cpu-clock:pppH: \n"
        yield "".join(lines[frame] for frame in reversed(stack)) + "\n"


def speedscope(stacks: list[Stack], frames: dict[Frame, int], threads: int = 1) -> str:
    def track(thread: int) -> dict[str, object]:
        samples = [[frames[frame] for frame in stack] for stack in stacks[thread::threads]]
        span = {"type": "sampled", "unit": "none", "startValue": 0, "endValue": len(samples)}
        return {"name": f"worker {thread}", **span, "samples": samples, "weights": [1] * len(samples)}

    document = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": name(f), "file": file(f), "line": line} for f, line in frames]},
        "profiles": [track(thread) for thread in range(threads)],
    }
    return json.dumps(document, separators=(",", ":"))


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def message(*fields: tuple[int, int | bytes]) -> bytes:
    return b"".join(
        varint(8 * tag) + varint(value) if isinstance(value, int) else varint(8 * tag + 2) + varint(len(value)) + value
        for tag, value in fields
    )


def pprof(counts: Counter[Stack], frames: dict[Frame, int], functions: int) -> bytes:
    ids = {frame: varint(index + 1) for frame, index in frames.items()}
    strings = ["", "samples", "count"] + [text(f) for f in range(functions) for text in (name, file)]
    fields: list[tuple[int, int | bytes]] = [(1, message((1, 1), (2, 2)))]
    for stack, count in counts.items():
        fields.append((2, message((1, b"".join(ids[frame] for frame in reversed(stack))), (2, count))))
    fields += [(4, message((1, at + 1), (4, message((1, f + 1), (2, line))))) for (f, line), at in frames.items()]
    fields += [(5, message((1, f + 1), (2, 3 + 2 * f), (4, 4 + 2 * f))) for f in range(functions)]
    fields += [(6, text.encode()) for text in strings]
    return gzip.compress(message(*fields), 6)


def dottrace(counts: Counter[Stack], inclusive: Counter[int]) -> Iterable[str]:
    own: Counter[tuple[int, ...]] = Counter()
    for stack, count in counts.items():
        own[tuple(f for f, _ in stack)] += count
    totals: Counter[tuple[int, ...]] = Counter()
    for path, count in own.items():
        for length in range(1, len(path) + 1):
            totals[path[:length]] += count
    instances: dict[int, list[tuple[int, ...]]] = {}
    for path in totals:
        instances.setdefault(path[-1], []).append(path)
    yield "<Report>\n"
    for function, paths in instances.items():
        times = f'TotalTime="{4 * inclusive[function]}" OwnTime="{4 * sum(own[path] for path in paths)}"'
        samples = f'Samples="{sum(totals[path] for path in paths)}" Instances="{len(paths)}"'
        yield f'  <Function Id="{function:#010x}" FQN="{name(function)}" {times} {samples}>\n'
        for path in paths:
            figures = f'TotalTime="{4 * totals[path]}" OwnTime="{4 * own[path]}" Samples="{totals[path]}"'
            yield f'    <Instance CallStack="{"/".join(map(name, path))}" {figures} />\n'
        yield "  </Function>\n"
    yield "</Report>\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("folder", type=Path)
    defaults = {"samples": 200_000, "functions": 20_000, "depth": 40, "threads": 1, "seed": 1}
    for option, default in defaults.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    arguments = parser.parse_args()
    folder: Path = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    stacks = simulate(arguments.samples, arguments.functions, arguments.depth, arguments.seed)
    counts = Counter(stacks)
    frames = {frame: index for index, frame in enumerate(sorted({f for stack in counts for f in stack}))}
    inclusive: Counter[int] = Counter()
    for stack, count in counts.items():
        inclusive.update(dict.fromkeys((f for f, _ in stack), count))
    texts = {
        "big.folded": folded(counts),
        "big.perf.txt": perf_script(stacks, frames, arguments.threads),
        "big.speedscope.json": [speedscope(stacks, frames, arguments.threads)],
        "big.dottrace.xml": dottrace(counts, inclusive),
    }
    for file_name, pieces in texts.items():
        with open(folder / file_name, "w", encoding="utf-8") as out:
            out.writelines(pieces)
    (folder / "big.pb.gz").write_bytes(pprof(counts, frames, arguments.functions))
    truth = {"total": len(stacks), "functions": {name(f): count for f, count in inclusive.most_common()}}
    (folder / "truth.json").write_text(json.dumps(truth))


if __name__ == "__main__":
    main()
