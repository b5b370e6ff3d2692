#!/usr/bin/env python3
"""Measures what `stackfrac record` costs a native program, and how soon its report comes.

usage: benches/record.py [--bin target/release/stackfrac] [--runs 9]

It needs cc, rustc and perf, and an otherwise idle machine. The exit status is 1 if a target is missed.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = "40000000"
LEDGER_SECONDS = "3"


def run(folder: Path, *words: str) -> str:
    return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout


def record(folder: Path, stackfrac: str, *command: str) -> str:
    (folder / "out").unlink(missing_ok=True)
    return run(folder, stackfrac, "record", "-o", "out", "--", *command)


def figures(output: str, word: str) -> list[float]:
    line = next(line for line in output.splitlines() if line.startswith(word))
    return [float(figure) for figure in line.split()[1:]]


def judge(name: str, result: str, target: str, is_met: bool) -> bool:
    print(f"{name:34} {result:58} target {target:8} {'met' if is_met else 'MISSED'}")
    return is_met


def disturbance(folder: Path, stackfrac: str, runs: int, parked: int) -> bool:
    """Runs with and without the recorder alternate, so that a drifting machine affects both."""
    command = ["./victim", ROUNDS, str(parked)]
    slowdowns: list[float] = []
    stopped: list[float] = []
    stops: list[float] = []
    for _ in range(runs):
        alone = figures(run(folder, *command), "victim")[0]
        recorded, *gaps = figures(record(folder, stackfrac, *command), "victim")
        slowdowns.append(recorded / alone - 1)
        stopped.append(sum(gaps) / recorded)
        stops += gaps
    stop = f"median {median(stops):.0f} µs, 99% under {quantiles(stops, n=100)[-1]:.0f} µs, {len(stops)} stops"
    spread = f"{min(slowdowns):.1%} to {max(slowdowns):.1%}"
    slowdown = f"median {median(slowdowns):.1%} ({spread}); {median(stopped):.2%} stopped"
    return all([
        judge(f"stop, {parked} parked threads", stop, "50 µs", median(stops) <= 50),
        judge(f"slowdown, {parked} parked threads", slowdown, "2%", median(slowdowns) <= 0.02),
    ])


def time_to_report(folder: Path, stackfrac: str, runs: int) -> bool:
    """perf samples at stackfrac's rate, and only its report is timed, not its own work at exit."""
    ours: list[float] = []
    for _ in range(runs):
        output = record(folder, stackfrac, "./ledger", LEDGER_SECONDS)
        ours.append(time.time() - figures(output, "ended")[0])
    options = ["-o", "perf.data", "-N", "-F", "100", "--call-graph", "dwarf"]
    run(folder, "perf", "record", *options, "./ledger", LEDGER_SECONDS)
    start = time.time()
    run(folder, "perf", "report", "-i", "perf.data", "--stdio", "--sort", "srcline", "-g", "caller,srcline")
    theirs = time.time() - start
    result = f"{median(ours) * 1000:.0f} ms against perf report's {theirs * 1000:.0f} ms: {theirs / median(ours):.0f}×"
    return judge("exit to list, optimised Rust", result, "5×", theirs >= 5 * median(ours))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release/stackfrac")
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()
    stackfrac = str(arguments.bin.resolve())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(folder, "cc", "-O2", "-g", "-pthread", "-o", "victim", str(ROOT / "benches/record/victim.c"))
        run(folder, "rustc", "-O", "-g", str(ROOT / "tests/programs/native/ledger.rs"))
        met = [disturbance(folder, stackfrac, arguments.runs, parked) for parked in (0, 200)]
        met.append(time_to_report(folder, stackfrac, 3))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
