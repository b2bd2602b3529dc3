"""Hangs in Python, within a process or between several: threads.py MODE."""

import ctypes
import fcntl
import os
import queue
import socket
import subprocess
import sys
import threading
import time

ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_ulong(-1))  # PR_SET_PTRACER_ANY


class Teller(threading.Thread):
    def __init__(self, name, first, second, both):
        self.locks = first, second
        super().__init__(name=name)
        self.both = both

    def run(self):
        self.locks[0].acquire()
        self.both.wait()
        self.locks[1].acquire()


def wait_for_orders():
    queue.Queue().get()


def tellers(new_lock):
    one, other, both = new_lock(), new_lock(), threading.Barrier(2)
    threading.Thread(target=wait_for_orders, name="clerk").start()
    Teller("north", one, other, both).start()
    Teller("süd", other, one, both).start()


def gil():
    semaphore = ctypes.create_string_buffer(64)
    threading.Thread(target=lambda: [time.sleep(0.05) for _ in iter(int, 1)], name="ticker").start()
    ctypes.PyDLL(None).sem_wait(semaphore)


def forked():
    """Returns whether this is the child."""
    is_child = os.fork() == 0
    ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_ulong(-1))
    return is_child


def file_locks():
    own, other = ("a", "b") if forked() else ("b", "a")
    with open(own, "w") as first, open(other, "w") as second:
        fcntl.flock(first, fcntl.LOCK_EX)
        open(own + ".taken", "w").close()
        while not os.path.exists(other + ".taken"):
            time.sleep(0.01)
        fcntl.flock(second, fcntl.LOCK_EX)


def both_send(ends):
    ends[0 if forked() else 1].close()
    next(end for end in ends if end.fileno() >= 0).sendall(bytes(1 << 26))


def tcp_pair():
    listener = socket.create_server(("127.0.0.1", 0))
    return socket.create_connection(listener.getsockname()), listener.accept()[0]


def inherited():
    mutex, libc = ctypes.create_string_buffer(64), ctypes.CDLL(None)
    libc.pthread_mutex_lock(mutex)
    libc.pthread_mutex_lock(mutex) if forked() else os.wait()


def healthy_exchange():
    ends = socket.socketpair()
    own = ends[0 if forked() else 1]
    own.send(b"x") if own is ends[0] else None
    while True:
        own.send(own.recv(1))


MODES = {
    "lock": lambda: tellers(threading.Lock),
    "rlock": lambda: tellers(threading.RLock),
    "gil": gil,
    "flock": file_locks,
    "unix": lambda: both_send(socket.socketpair()),
    "tcp": lambda: both_send(tcp_pair()),
    "pipe": lambda: subprocess.Popen([sys.executable, __file__, "chatter"], stdout=subprocess.PIPE).wait(),
    "chatter": lambda: [os.write(1, bytes(4096)) for _ in range(1000)],
    "inherited": inherited,
    "healthy-exchange": healthy_exchange,
    "healthy-pipeline": lambda: subprocess.run("sleep 1000 | cat | cat", shell=True),
}
MODES[sys.argv[1]]()
