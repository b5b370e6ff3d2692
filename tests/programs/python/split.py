"""Calls one function from two lines, nine to one.

Usage: split.py compute|sleep|wait|threads|pool [ROUNDS]. The work is fixed, so it also serves as a benchmark.
The last line of output is the share of the first call as the program timed it.
"""

import multiprocessing
import sys
import threading
import time
from typing import Callable


def compute(units: int) -> None:
    total = 0
    for number in range(units * 40_000):
        total += number % 7


def sleep(units: int) -> None:
    time.sleep(units * 0.003)  # asleep


def wait(units: int) -> None:
    threading.Event().wait(units * 0.003)


def split(work: Callable[[int], None], rounds: int) -> None:
    spent = [0.0, 0.0]
    for _ in range(rounds):
        start = time.perf_counter()
        work(9)  # large
        middle = time.perf_counter()
        work(1)  # small
        spent[0] += middle - start
        spent[1] += time.perf_counter() - middle
    print("share", spent[0] / sum(spent), flush=True)


def main(mode: str, rounds: int) -> None:
    if mode == "threads":
        workers = [threading.Thread(target=split, args=(compute, rounds // 3), name=f"adder-{n}") for n in range(3)]
    elif mode == "pool":
        workers = [multiprocessing.Process(target=split, args=(compute, rounds))]
    else:
        return split({"compute": compute, "sleep": sleep, "wait": wait}[mode], rounds)
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 60)
