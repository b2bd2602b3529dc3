"""One bug in each function. The first argument names the function to run, or one of the extension's."""

import ctypes
import os
import sys
import threading
import time


def read_banner():
    return ctypes.string_at(8)


def measure_name():
    return ctypes.CDLL(None).strlen(None)


def refuse_start():
    ctypes.pythonapi.Py_FatalError(b"the licence server is gone")


def stop_now():
    os.abort()


class Cursor:
    def __init__(self):
        self.rows = sorted([1, 2], key=lambda row: list(sizes()))


def sizes():
    yield [
        read_banner()
        for _ in range(1)
    ]


def idle(ready):
    ready.release()
    time.sleep(100)


def nested():
    """Python and C call each other several times, beside other threads."""
    ready = threading.Semaphore(0)
    for _ in range(2):
        threading.Thread(target=idle, args=[ready], daemon=True).start()
        ready.acquire()
    time.sleep(0.1)
    try:
        raise ValueError
    except ValueError:
        Cursor()


def größe_表():
    nested()


def call_extension(name):
    getattr(__import__("extension"), name)({})


if sys.argv[1] in globals():
    globals()[sys.argv[1]]()
call_extension(sys.argv[1])
