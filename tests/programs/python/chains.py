"""Goes down two chains of calls by turns, very fast. A stack with parts of both was torn."""

import time


def left_1(): left_2()
def left_2(): left_3()
def left_3(): sum(range(5))
def right_1(): right_2()
def right_2(): right_3()
def right_3(): sum(range(5))


end = time.monotonic() + 1.5
while time.monotonic() < end:
    left_1()  # left
    right_1()  # right
