#!/usr/bin/env python3
"""Fuzzes each reader in turn, starting from its fixtures.

usage: fuzz/run.py [--seconds 120] [FORMAT...]

A format is the name of a folder in tests/fixtures, or perf-data, and the default is all of them. It needs
cargo-fuzz, a C++ compiler and, for perf-data, perf. An input that panics, takes ten seconds or needs a
gigabyte is saved in fuzz/artifacts/FORMAT, and the exit status is then 1.
"""

import argparse
import gzip
import subprocess
import sys
from pathlib import Path

FUZZ = Path(__file__).resolve().parent
FIXTURES = FUZZ.parent / "tests" / "fixtures"
PERF_DATA = "perf-data"
FORMATS = sorted([PERF_DATA, *(folder.name for folder in FIXTURES.iterdir())])
LIMITS = ["-timeout=10", "-rss_limit_mb=1024", "-malloc_limit_mb=256"]


def copy_fixtures(name: str, corpus: Path) -> None:
    for fixture in (FIXTURES / name).iterdir():
        if fixture.name != "expected.tsv":
            data = fixture.read_bytes()
            # A change to packed bytes would only ever reach the checksum.
            (corpus / fixture.name).write_bytes(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data)


def record_with_perf(corpus: Path) -> None:
    """perf.data refers to the binaries of the machine that made it, so it has no fixtures."""
    perf = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "100"]
    work = ["--", "sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"]
    for name, options in [("chains", ["-g"]), ("stacks", ["--call-graph", "dwarf,512"]), ("packed", ["-gz"])]:
        subprocess.run([*perf, *options, "-o", corpus / name, *work], check=True)
    (corpus / "piped").write_bytes(subprocess.check_output([*perf, "-g", "-o", "-", *work]))


def seed(name: str) -> Path:
    corpus = FUZZ / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    if name == PERF_DATA:
        record_with_perf(corpus)
    else:
        copy_fixtures(name, corpus)
    return corpus


def survives(name: str, seconds: int) -> bool:
    artifacts = FUZZ / "artifacts" / name
    artifacts.mkdir(parents=True, exist_ok=True)
    # The sanitizers need a nightly compiler, and the readers have no unsafe code for them to watch.
    cargo = ["cargo", "fuzz", "run", "--dev", "--debug-assertions", "--sanitizer", "none", "read"]
    options = [f"-max_total_time={seconds}", f"-artifact_prefix={artifacts}/", *LIMITS]
    return subprocess.run([*cargo, seed(name), "--", *options], cwd=FUZZ).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=int, default=120, help="for each format")
    parser.add_argument("formats", nargs="*", default=FORMATS)
    arguments = parser.parse_args()
    failed = [name for name in arguments.formats if not survives(name, arguments.seconds)]
    print(f"Findings in: {', '.join(failed)}" if failed else "No findings.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
