"""Computes until it is killed, beside a thread that sleeps and many that wait for a lock."""

import os
import threading
import time


def doze():
    time.sleep(600)  # dozes


def compute():
    while True:
        sum(range(1000))  # computes


never = threading.Event()
for _ in range(20):
    threading.Thread(target=never.wait, daemon=True).start()
threading.Thread(target=doze, name="dozer", daemon=True).start()
print("ready", os.getpid(), flush=True)
compute()
