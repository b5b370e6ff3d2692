"""Waits in system calls that fail when their thread is stopped, beside a thread that computes.

They are called through ctypes, since Python's own wrappers hide EINTR.
"""

import ctypes
import select
import socket
import struct
import sys
import threading
import time

libc = ctypes.CDLL(None, use_errno=True)
buffer = ctypes.create_string_buffer(64)
poller = select.epoll()
near, far = socket.socketpair()
near.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, 50_000))


def compute():
    while True:
        sum(range(1000))


threading.Thread(target=compute, daemon=True).start()
interrupted = 0
start = time.monotonic()
for _ in range(10):
    interrupted += libc.epoll_wait(poller.fileno(), buffer, 1, 50) < 0
    interrupted += libc.recv(near.fileno(), buffer, 1, 0) < 0 and ctypes.get_errno() == 4
print("interrupted", interrupted, "in time" if time.monotonic() - start < 4 else "late")
sys.exit(7)
