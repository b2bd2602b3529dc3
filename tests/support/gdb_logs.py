"""Made-up gdb logs."""


def log_of(*stacks, base=0x7F0000000000):
    """A made-up gdb log, with one thread for each list of functions."""
    lines = []
    for number, stack in enumerate(stacks, 1):
        lines.append(f'Thread {number} (Thread 0x7f00{number:x}000 (LWP {100 + number}) "pool{number}"):')
        lines += [
            f"#{level}  {base + sum(name.encode()):#018x} in {name} () from /lib/libx.so"
            for level, name in enumerate(stack)
        ]
    return "".join(line + "\n" for line in lines)


IDLE = ["pthread_cond_wait", "worker"]
