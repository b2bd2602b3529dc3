"""`show` on a zstd core with 4 GiB of heap, compared with `zstd -t`, which only inflates it."""

import json
import subprocess
import tempfile
from pathlib import Path

from bench.measure import INQUEST, compile_program, measure, report
from demo.cores import collect_core


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        program = compile_program("full_heap.cpp", folder / "full_heap")
        for fault, mechanism in ("null", "null-dereference"), ("freed", "use-after-free"):
            core = collect_core([program, "4096", fault], folder / fault, timeout=600)
            subprocess.run(["zstd", "-q", "-1", "--rm", core], check=True)
            packed = core.with_suffix(".zst")
            peer = measure(["zstd", "-q", "-t", packed], runs=2)
            ours = measure([INQUEST, "show", packed, "--json"], runs=2)
            assert json.loads(ours.output)["mechanism"] == mechanism
            work = f"show of a {mechanism} with 4 GiB of heap ({packed.stat().st_size >> 20} MiB as zstd)"
            report(work, ours, "zstd -t", peer.seconds)
            packed.unlink()


if __name__ == "__main__":
    main()
