#!/usr/bin/env python3
"""Repeats read.py's table on profiles of other shapes, and on perf's capture of the Rust compiler.

usage: benches/shapes.py [--bin target/release/stackfrac] [--runs 3]

The target is twice the peer's speed in half its memory. The inputs take 5 GB below target/, and need
perf beside read.py's peers. The exit status is 1 if a count is wrong or a target is missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from read import HERE, LEAST_SPEED, against_peers, measure

FOLDER = HERE.parent / "target/shapes"
SHAPES = {
    "deep": "--depth 3000 --samples 4000 --seed 2",
    "wide": "--functions 300000 --depth 25 --seed 3",
    "threads": "--threads 5000 --seed 4",
}


def capture_the_compiler(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "perf.data")
        options = ["-q", "-N", "-e", "cpu-clock", "-F", "999", "--call-graph", "dwarf,16384", "-o", str(data)]
        build = ["cargo", "build", "-q", "--no-default-features", "--target-dir", folder]
        subprocess.run(["perf", "record", *options, "--", *build], cwd=HERE.parent, check=True)
        path.write_bytes(subprocess.check_output(["perf", "script", "--no-inline", "-i", data]))


def compiler(stackfrac: str, runs: int) -> bool:
    path = FOLDER / "rustc.perf.txt"
    if not path.exists():
        capture_the_compiler(path)
    ours, theirs = measure([[stackfrac, str(path)], ["inferno-collapse-perf", str(path)]], runs)
    speed, memory = theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
    report = json.loads(subprocess.check_output([stackfrac, str(path), "--json", "--all-threads"]))
    is_right = bool(report["samples"] == path.read_bytes().count(b" cpu-clock:"))
    print(
        f"\nrustc, {path.stat().st_size / 1e6:.0f} MB of perf text: {ours.seconds:.3f} s, {speed:.1f}× the speed of"
        f" inferno-collapse-perf in {memory:.2f}× its memory; the count is {'right' if is_right else 'WRONG'}"
    )
    return is_right and speed >= LEAST_SPEED and memory <= 0.5


def shape(stackfrac: str, name: str, runs: int) -> bool:
    folder = FOLDER / name
    if not (folder / "truth.json").exists():
        subprocess.run([sys.executable, HERE / "profiles.py", folder, *SHAPES[name].split()], check=True)
    print(f"\n{name}: {SHAPES[name]}\n")
    return against_peers(stackfrac, folder, runs, has_own_targets=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--bin", default=str(HERE.parent / "target/release/stackfrac"))
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    results = [shape(arguments.bin, name, arguments.runs) for name in SHAPES]
    return 0 if all([*results, compiler(arguments.bin, arguments.runs)]) else 1


if __name__ == "__main__":
    sys.exit(main())
