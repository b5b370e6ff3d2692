#!/usr/bin/env python3
"""Times the whole job on a large input of each format that read.py leaves out.

usage: benches/formats.py [--bin target/release/stackfrac] [--runs 3] [INPUT...]

The target is twice the speed of the format's usual reader, in half its memory. Where none runs here,
it is a third of the bytes a second of the nearest of read.py's formats. The inputs take 3 GB below
target/, and need perf, cc and a JDK; the peers also inferno and Node. The exit status is 1 if a count
is wrong or a target is missed.
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import captures
import writers
from profiles import Stack, name, simulate
from read import HERE, PARSE_JSON, measure

INPUTS, PROFILES = HERE.parent / "target/formats", HERE.parent / "target/profiles"
SAMPLES, DUMPED_STACKS = 200_000, 40_000
LEAST_SPEED, MOST_MEMORY, LEAST_PACE = 2, 0.5, 1 / 3

Truth = tuple[int, dict[str, int] | None]  # The samples, and where known those of each function.


@dataclass
class Case:
    input: str
    make: Callable[[Path, str], Truth]  # Takes the file to write, and stackfrac.
    against: str  # A key of PEERS, or one of read.py's files.


PEERS = {
    "perf report": ["perf", "report", "--stdio", "-g", "none", "-i"],
    "perf script": ["perf", "script", "-i"],
    "jfr print": ["jfr", "print", "--events", "jdk.ExecutionSample"],
    "JSON.parse only": ["node", "-e", PARSE_JSON],
    **{f"inferno-collapse-{of}": [f"inferno-collapse-{of}"] for of in ["dtrace", "sample", "xctrace", "vsprof"]},
}


@cache
def simulated(samples: int) -> tuple[list[Stack], Truth]:
    stacks = simulate(samples, functions=20_000, depth=40, seed=1)
    inclusive = Counter(f for stack in stacks for f in {f for f, _ in stack})
    return stacks, (samples, {name(f): count for f, count in inclusive.items()})


def written(write: Callable[[list[Stack]], Iterable[str | bytes]], samples: int, path: Path, _: str) -> Truth:
    stacks, truth = simulated(samples)
    with open(path, "wb") as out:
        out.writelines(piece.encode() if isinstance(piece, str) else piece for piece in write(stacks))
    return truth


def saved(path: Path, stackfrac: str) -> Truth:
    with tempfile.TemporaryDirectory() as folder:
        truth = written(writers.firefox, SAMPLES, Path(folder, "original"), stackfrac)
        subprocess.run([stackfrac, "original", "--save-as", "big"], cwd=folder, capture_output=True, check=True)
        path.write_bytes(next(Path(folder).glob("*/**/*.stackfrac")).read_bytes())
    return truth


def perf(call_graph: str, rate: int, path: Path, _: str) -> Truth:
    return captures.perf(path, call_graph, rate), None


CASES = [
    *(Case("fp.data", partial(perf, "fp", 40_000), peer) for peer in ["perf report", "perf script"]),
    *(Case("dwarf.data", partial(perf, "dwarf", 4000), peer) for peer in ["perf report", "perf script"]),
    Case("javac.jfr", lambda path, _: (captures.jfr(path), None), "jfr print"),
    Case("dtrace", partial(written, writers.dtrace, SAMPLES), "inferno-collapse-dtrace"),
    Case("macos-sample", partial(written, writers.macos_sample, SAMPLES), "inferno-collapse-sample"),
    Case("xctrace", partial(written, writers.xctrace, SAMPLES), "inferno-collapse-xctrace"),
    Case("visual-studio", partial(written, writers.visual_studio, SAMPLES), "inferno-collapse-vsprof"),
    Case("cpuprofile", partial(written, writers.cpuprofile, SAMPLES), "JSON.parse only"),
    Case("firefox", partial(written, writers.firefox, SAMPLES), "JSON.parse only"),
    Case("bpftrace", partial(written, writers.bpftrace, SAMPLES), "big.folded"),
    Case("perfview", partial(written, writers.perfview, SAMPLES), "big.dottrace.xml"),
    Case("nettrace", partial(written, writers.nettrace, SAMPLES), "big.pb.gz"),
    Case("recording", partial(written, writers.recording, SAMPLES), "big.pb.gz"),
    Case("saved", saved, "big.speedscope.json"),
    Case("java-json", partial(written, writers.java_json, DUMPED_STACKS), "big.speedscope.json"),
    *(Case(tool, partial(written, dump, DUMPED_STACKS), "big.perf.txt") for tool, dump in writers.DUMPS.items()),
]


def megabytes(path: Path) -> float:
    """Once unpacked."""
    with open(path, "rb") as start:
        is_gzip = start.read(2) == b"\x1f\x8b"
    return (len(gzip.decompress(path.read_bytes())) if is_gzip else path.stat().st_size) / 1e6


def has_true_counts(stackfrac: str, path: Path, truth: Truth) -> bool:
    report = json.loads(subprocess.check_output([stackfrac, str(path), "--json", "--top", "0", "--all-threads"]))
    counts = {row["function"]: row["samples"] for row in report["functions"]}
    return bool(report["samples"] == truth[0] and truth[1] in (None, counts))


def run(case: Case, stackfrac: str, runs: int) -> bool:
    path, truth_file = INPUTS / case.input, INPUTS / f"{case.input}.truth.json"
    if not truth_file.exists():
        truth_file.write_text(json.dumps(case.make(path, stackfrac)))
    peer = PEERS.get(case.against)
    other = [*peer, str(path)] if peer else [stackfrac, str(PROFILES / case.against)]
    ours, theirs = measure([[stackfrac, str(path)], other], runs)
    size, speed, memory = megabytes(path), theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
    if peer:
        is_met = speed >= LEAST_SPEED and memory <= MOST_MEMORY
        figures = f"{theirs.seconds:.2f} s, {theirs.megabytes:.0f} MB | {speed:.1f}× | {memory:.2f}×"
    else:
        other_size = megabytes(PROFILES / case.against)
        is_met = (pace := speed * size / other_size) >= LEAST_PACE
        figures = f"{other_size / theirs.seconds:.0f} MB/s | {pace:.2f}× a byte | "
    is_right = has_true_counts(stackfrac, path, json.loads(truth_file.read_text()))
    print(
        f"| {case.input}, {size:.0f} MB | {ours.seconds:.3f} s, {ours.megabytes:.0f} MB | {case.against} | {figures}"
        f" | {'met' if is_met else 'missed'} | {'right' if is_right else 'WRONG'} |",
        flush=True,
    )
    return is_met and is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--bin", type=Path, default=HERE.parent / "target/release/stackfrac")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("inputs", nargs="*", help="rows of the table; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.inputs) - {case.input for case in CASES}:
        parser.error(f"no such input: {', '.join(unknown)}")
    INPUTS.mkdir(parents=True, exist_ok=True)
    if not (PROFILES / "truth.json").exists():
        subprocess.run([sys.executable, str(HERE / "profiles.py"), str(PROFILES)], check=True)
    print("| Input | stackfrac | Against | Its cost | Speed | Memory | Target | Counts |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    chosen = [case for case in CASES if case.input in arguments.inputs or not arguments.inputs]
    results = [run(case, str(arguments.bin.resolve()), arguments.runs) for case in chosen]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
