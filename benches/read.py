#!/usr/bin/env python3
"""Times the whole job, from file to fix list, beside what each format's usual tool takes.

usage: benches/read.py [--bin target/release/stackfrac] [--runs 5] [--profiles DIR]

It writes one large profile in five formats (see profiles.py), checks stackfrac's counts against the
truth, and alternates the runs of each pair. The peers are inferno, Go, Node and Python, on PATH.
Build with `cargo build --release --bins --examples` first. The exit status is 1 if a count is wrong or a
target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
PARSE_XML = "import sys, xml.etree.ElementTree as tree; tree.parse(sys.argv[1])"
PARSE_JSON = "JSON.parse(require('fs').readFileSync(process.argv[1], 'utf8'))"
# A file, its peer's name and command, and how many times as fast stackfrac should be.
PEERS: list[tuple[str, str, list[str], float]] = [
    ("big.perf.txt", "inferno-collapse-perf", ["inferno-collapse-perf"], 5),
    ("big.folded", "inferno-flamegraph", ["inferno-flamegraph"], 3),
    ("big.pb.gz", "pprof -top -cum -lines", ["pprof", "-top", "-cum", "-lines"], 8),
    ("big.dottrace.xml", "ElementTree, parsing only", [sys.executable, "-c", PARSE_XML], 10),
    ("big.speedscope.json", "JSON.parse only", ["node", "-e", PARSE_JSON], 2),
]
LEAST_SPEED = 2
MOST_EXTRA = 1.5


@dataclass
class Cost:
    seconds: float
    megabytes: float


def run_once(command: list[str]) -> Cost:
    # A child's peak memory starts from its parent's, so a small program stands in between.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        timed = ["time", "-f", "%M", "-o", peak.name, *command]
        subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return Cost(time.perf_counter() - start, int(peak.read()) / 1024)


def measure(commands: list[list[str]], runs: int) -> list[Cost]:
    """The median cost of each command. They take turns, so that a drifting machine affects all."""
    rounds = [[run_once(command) for command in commands] for _ in range(runs + 1)][1:]
    costs = zip(*rounds, strict=True)
    return [Cost(median(c.seconds for c in each), median(c.megabytes for c in each)) for each in costs]


def has_true_counts(stackfrac: str, profile: Path) -> bool:
    truth = json.loads(profile.with_name("truth.json").read_text())
    report = json.loads(subprocess.check_output([stackfrac, str(profile), "--json", "--top", "0"]))
    counts = {row["function"]: row["samples"] for row in report["functions"]}
    return bool(report["samples"] == truth["total"] and counts == truth["functions"])


def against_peers(stackfrac: str, folder: Path, runs: int, has_own_targets: bool = True) -> bool:
    # Run directly, pprof does not pay for the start of `go tool`.
    without_cgo = {**os.environ, "CGO_ENABLED": "0"}
    pprof = subprocess.check_output(["go", "tool", "-n", "pprof"], text=True, env=without_cgo).strip()
    print("| Input | stackfrac | Peer | Peer's cost | Speed | Target | Memory | Counts |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    all_met = True
    for name, peer, command, target in PEERS:
        path, target = folder / name, target if has_own_targets else LEAST_SPEED
        command = [pprof if word == "pprof" else word for word in command]
        ours, theirs = measure([[stackfrac, str(path)], [*command, str(path)]], runs)
        speed, memory = theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
        is_right = has_true_counts(stackfrac, path)
        all_met &= is_right and speed >= target and memory <= 0.5
        print(
            f"| {name}, {path.stat().st_size / 1e6:.0f} MB | {ours.seconds:.3f} s, {ours.megabytes:.0f} MB"
            f" | {peer} | {theirs.seconds:.2f} s, {theirs.megabytes:.0f} MB | {speed:.1f}× | {target:g}×"
            f" | {memory:.2f}× | {'right' if is_right else 'WRONG'} |"
        )
    return all_met


def other_questions(stackfrac: str, folder: Path, runs: int) -> bool:
    path = str(folder / "big.folded")
    functions = list(json.loads((folder / "truth.json").read_text())["functions"])
    views = ["sites", "functions", "self", "tree", "hot-path", "modules", "threads", "samples"]
    questions = [["--view", view] for view in views] + [
        ["--focus", functions[20]],
        ["--what-if", functions[20]],
        ["--op", functions[20]],
        ["--json"],
        ["--html", os.devnull],
    ]
    # These also pay for a second input or for a large output.
    bulky = [["--compare", path], ["--json", "--top", "0"]]
    exports = [["export", path, "--to", to] for to in ["dot", "pprof", "speedscope", "folded"]]
    commands = [[path, *question] for question in [[], *questions, *bulky]] + exports
    default, *costs = measure([[stackfrac, *command] for command in commands], runs)
    print(f"\n| On big.folded | Against the default's {default.seconds:.3f} s |\n| --- | --- |")
    for command, cost in zip(commands[1:], costs, strict=True):
        words = " ".join(word for word in command if word not in (path, os.devnull, functions[20]))
        print(f"| `{words}` | {cost.seconds / default.seconds:.2f}× |")
    return all(cost.seconds <= MOST_EXTRA * default.seconds for cost in costs[: len(questions)])


def other_ways(stackfrac: str, folder: Path, runs: int) -> bool:
    """From gzip, from a pipe and through the library. The peer has only one way to read each."""
    plain, packed, library = folder / "big.folded", folder / "packed.gz", Path(stackfrac).parent / "examples/library"
    if not packed.exists():
        packed.write_bytes(subprocess.check_output(["gzip", "-c", plain]))
    ways = {
        "gzip": ['"$0" "$2"', 'gzip -dc "$2" | inferno-flamegraph'],
        "a pipe": ['cat "$1" | "$0" -', 'cat "$1" | inferno-flamegraph'],
        "the library": ['"$3" "$1"', 'inferno-flamegraph "$1"'],
    }
    print("\n| big.folded through | Speed against inferno-flamegraph |\n| --- | --- |")
    speeds: list[float] = []
    for way, scripts in ways.items():
        words = [stackfrac, str(plain), str(packed), str(library)]
        ours, theirs = measure([["sh", "-c", script, *words] for script in scripts], runs)
        speeds.append(theirs.seconds / ours.seconds)
        print(f"| {way} | {speeds[-1]:.1f}× |")
    return min(speeds) >= LEAST_SPEED


def scaling(stackfrac: str, folder: Path, runs: int) -> bool:
    """The same stacks ten times over, so that what memory they add is the samples' own."""
    with open(folder / "big.perf.txt", "rb") as whole:
        text = whole.read(100_000_000).rpartition(b"\n\n")[0] + b"\n\n"
    with tempfile.NamedTemporaryFile() as once, tempfile.NamedTemporaryFile() as tenfold:
        for file, copies in [(once, 1), (tenfold, 10)]:
            file.writelines([text] * copies)
            file.flush()
        small, large = measure([[stackfrac, once.name], [stackfrac, tenfold.name]], runs)
    each = (large.megabytes - small.megabytes) * 2**20 / (9 * text.count(b"\n\n"))
    print(f"\nTen times the samples: {large.seconds / small.seconds:.1f}× the time, {each:.0f} bytes a sample more")
    return large.seconds <= 11 * small.seconds


def small_profile(stackfrac: str) -> bool:
    command = [stackfrac, str(HERE.parent / "examples/btree.xml")]
    seconds: list[float] = []
    for _ in range(50):
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        seconds.append(time.perf_counter() - start)
    print(f"\nA small profile: {median(seconds) * 1000:.1f} ms (target 5 ms)")
    return median(seconds) <= 0.005


def main() -> int:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--bin", default=str(HERE.parent / "target/release/stackfrac"))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--profiles", type=Path, help="a folder that holds such files already")
    arguments = parser.parse_args()
    folder: Path = arguments.profiles or HERE.parent / "target/profiles"
    if not (folder / "truth.json").exists():
        subprocess.run([sys.executable, str(HERE / "profiles.py"), str(folder)], check=True)
    results = [
        against_peers(arguments.bin, folder, arguments.runs),
        other_questions(arguments.bin, folder, arguments.runs),
        other_ways(arguments.bin, folder, arguments.runs),
        scaling(arguments.bin, folder, arguments.runs),
        small_profile(arguments.bin),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
