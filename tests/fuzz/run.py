"""Runs fuzz targets for some seconds of CPU time each. scripts/fuzz builds the program and calls this."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.fuzz.seeds import SEEDS
from tests.support import ROOT

WORK = ROOT / "build" / "fuzz"
MOST_FINDINGS = 4
FUZZER = [ROOT / "build/address/tests/fuzz/fuzzer", "-max_len=1048576", "-timeout=0", "-rss_limit_mb=2560",
          "-malloc_limit_mb=512", "-print_final_stats=1", "-report_slow_units=3600"]


def environment(target, scratch):
    """No symbol server and no symbol store: a run depends on its inputs alone."""
    return {"INQUEST_FUZZ_TARGET": target, "TMPDIR": scratch, "PATH": "/usr/lib/llvm-19/bin:/usr/bin",
            "INQUEST_SYMBOL_STORE": f"{scratch}/none", "UBSAN_OPTIONS": "print_stacktrace=1",
            "LSAN_OPTIONS": f"suppressions={Path(__file__).with_name('leak_suppressions.txt')}",
            "ASAN_OPTIONS": "malloc_context_size=5:quarantine_size_mb=32:detect_stack_use_after_return=0"}


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def fuzz_once(target, folder, seconds):
    """Runs until the first finding or the end of the time. Gives the CPU time that it took, and libFuzzer's log."""
    used = 0
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch, open(folder / "log", "w") as log:
        env = environment(target, scratch)
        command = [*FUZZER, "-artifact_prefix=found/", "corpus", "seeds"]
        with subprocess.Popen(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stderr=log) as fuzzer:
            while fuzzer.poll() is None:
                used = cpu_seconds(fuzzer.pid)
                if used >= seconds:
                    fuzzer.send_signal(signal.SIGUSR1)
                time.sleep(0.5)
    return used, (folder / "log").read_text(errors="replace")


def fuzz(target, seconds):
    """Gives the number of findings."""
    folder = WORK / target
    for name in ("made", "seeds", "corpus", "found"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    if not any((folder / "seeds").iterdir()):
        for number, seed in enumerate(list(SEEDS[target](folder / "made"))):
            (folder / "seeds" / str(number)).write_bytes(seed.encode() if isinstance(seed, str) else seed)
    spent = inputs = findings = 0
    while spent < seconds and findings < MOST_FINDINGS:
        used, log = fuzz_once(target, folder, seconds - spent)
        spent += used
        inputs += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", log)))
        found = re.search(r"Test unit written to (\S+)", log)
        if found:
            findings += 1
            (folder / f"{found[1]}.log").write_text(log[-30_000:])
            print(folder / found[1], *re.findall(r"(?m)^(?:SUMMARY| +what\(\)):(.*)", log)[:1], flush=True)
        elif "exiting as requested" not in log:
            sys.exit(f"The fuzzer stopped early; see {folder / 'log'}")
    print(f"{target}: {spent:.0f} s of CPU, {inputs} inputs, {findings} findings", flush=True)
    return findings


def main(target="all", seconds="60"):
    if target not in ("all", *SEEDS) or not seconds.isdigit():
        sys.exit(f"usage: scripts/fuzz [all|{'|'.join(SEEDS)}] [SECONDS]")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return int(sum(pool.map(lambda name: fuzz(name, int(seconds)), SEEDS if target == "all" else [target])) > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
