"""Records large profiles with the real tools, for formats.py. Each function gives the number of samples."""

import json
import random
import subprocess
from pathlib import Path

FUNCTIONS = 2000
JFR_BYTES = 30_000_000


def run(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True, stderr=subprocess.DEVNULL)


def functions() -> str:
    """Source text that is both C and Java: functions that work a little and call one of two others."""
    chance = random.Random(1)
    return "".join(
        f"static int handle{f}(int depth, int x) {{\n"
        f"    for (int i = 0; i < 100; i++) x = (x * 31 + i) % 65521;\n"
        f"    if (depth == 0) return x;\n"
        f"    if (x % 64 == 0) return 1 + handle{chance.randrange(FUNCTIONS)}(depth - 1, x);\n"
        f"    return 2 + handle{chance.randrange(FUNCTIONS)}(depth - 1, x);\n"
        "}\n"
        for f in range(FUNCTIONS)
    )


def perf(path: Path, call_graph: str, rate: int) -> int:
    """Five seconds of processor time in a C program."""
    source, program = path.with_suffix(".c"), path.with_suffix("")
    declared = "".join(f"static int handle{f}(int, int);\n" for f in range(FUNCTIONS))
    rounds = "for (int x = 0; x % 1000 || clock() < 5 * CLOCKS_PER_SEC; x++) handle0(80, x);"
    source.write_text(f"#include <time.h>\n{declared}{functions()}int main(void) {{ {rounds} }}\n")
    run("cc", "-g", "-fno-omit-frame-pointer", "-o", program, source)
    options = ["-e", "cpu-clock:u", "--no-buildid-cache", "-F", rate, "--call-graph", call_graph]
    run("perf", "record", *options, "-o", path, program)
    return len(run("perf", "script", "-i", path, "-G", "-F", "tid").splitlines())


def jfr(path: Path) -> int:
    """A recording of javac, repeated: a JFR file is any number of chunks, one after another."""
    source, one = path.with_name("Shop.java"), path.with_name("once.jfr")
    source.write_text(f"class Shop {{\n{functions()}}}\n")
    options = f"filename={one},settings=profile,jdk.ExecutionSample#period=1ms"
    run("javac", f"-J-XX:StartFlightRecording={options}", "-J-XX:FlightRecorderOptions:stackdepth=2048", source)
    events = json.loads(run("jfr", "print", "--json", "--stack-depth", 0, "--events", "jdk.ExecutionSample", one))
    copies = JFR_BYTES // one.stat().st_size
    path.write_bytes(one.read_bytes() * copies)
    return copies * len(events["recording"]["events"])
