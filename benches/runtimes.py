#!/usr/bin/env python3
"""Measures how much `stackfrac record` slows a program of each runtime, at the default rate.

usage: benches/runtimes.py [--bin target/release/stackfrac] [--runs 5]

It needs node, a JDK and the .NET SDK on PATH, and an otherwise idle machine. Each time is that of the
whole command, so it includes the recorder's start and its report. The exit status is 1 above 5%.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests/programs"
TARGET = 0.05


def seconds(command: list[str], folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def build(folder: Path) -> dict[str, list[str]]:
    shutil.copytree(PROGRAMS / "dotnet", folder / "dotnet")
    seconds(["dotnet", "build", "dotnet", "-c", "Release", "-o", "out", "--disable-build-servers"], folder)
    seconds(["javac", "-d", ".", str(PROGRAMS / "jvm/Split.java")], folder)
    return {
        "Python": [sys.executable, str(PROGRAMS / "python/split.py"), "compute", "300"],
        "Node": ["node", str(PROGRAMS / "node/split.js"), "compute", "300"],
        "JVM": ["java", "-cp", ".", "Split", "rounds", "400"],
        ".NET": ["dotnet", "out/Split.dll", "rounds", "400"],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release/stackfrac")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    all_met = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for runtime, command in build(folder).items():
            record = [str(arguments.bin.resolve()), "record", "-o"]
            # Runs with and without the recorder alternate, so that a drifting machine affects both.
            pairs = [
                (seconds(command, folder), seconds([*record, f"{runtime}-{run}", "--", *command], folder))
                for run in range(arguments.runs)
            ]
            slowdowns = [recorded / alone - 1 for alone, recorded in pairs]
            spread = f"{min(slowdowns):.1%} to {max(slowdowns):.1%}"
            print(f"{runtime:7} {median(alone for alone, _ in pairs):5.2f} s  {median(slowdowns):.1%} ({spread})")
            all_met &= median(slowdowns) <= TARGET
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
