"""A made-up example of each dialect, with what it should give, and the ways in which loggers wrap such text."""

import json
from dataclasses import dataclass
from typing import Optional

from tests.support import ROOT


@dataclass(frozen=True)
class Example:
    name: str
    text: str
    stacks: Optional[list] = None
    crash: Optional[dict] = None


def read_example(path):
    """The file has lines of "KEY: JSON", then "---", then the text."""
    head, text = path.read_text().split("---\n", 1)
    expected = (line.split(": ", 1) for line in head.splitlines())
    return Example(path.stem, text, **{key: json.loads(value) for key, value in expected})


EXAMPLES = [read_example(path) for path in sorted((ROOT / "tests" / "logs" / "dialects").glob("*.txt"))]

IPS_REPORT = '{"app_name":"Tunes","timestamp":"2026-03-01 10:00:00.00 +0000","bug_type":"309"}\n' + json.dumps({
    "pid": 4902, "procName": "Tunes", "procPath": "/Applications/Tunes.app/Contents/MacOS/Tunes",
    "captureTime": "2026-03-01 10:00:00.0750 +0000",
    "exception": {"type": "EXC_BAD_ACCESS", "signal": "SIGSEGV",
                  "subtype": "KERN_INVALID_ADDRESS at 0x0000000000000088"},
    "faultingThread": 0,
    "threads": [{"triggered": True, "id": 7, "frames": [
        {"imageOffset": 4660, "symbol": "Mixer::pull(int)", "symbolLocation": 20, "imageIndex": 0},
        {"imageOffset": 4096, "imageIndex": 0}]}],
    "usedImages": [{"base": 4294967296, "size": 65536, "uuid": "7b639009-221f-3b3a-8f4c-0123456789ab",
                    "path": "/Applications/Tunes.app/Contents/MacOS/Tunes", "name": "Tunes"}],
}, indent=2, separators=(",", " : ")) + "\n"


def each_line(form):
    return lambda text: "".join(form(n, line) + "\n" for n, line in enumerate(text.splitlines()))


def journal_record(message, host="n1", program="app", pid=4711, time=1772359200):
    return json.dumps({"__REALTIME_TIMESTAMP": f"{time}000000", "_HOSTNAME": host, "SYSLOG_IDENTIFIER": program,
                       "_PID": str(pid), "MESSAGE": message})


WRAPPINGS = {
    "plain": lambda text: text,
    "syslog": each_line(lambda n, line: f"Mar  1 10:00:00 n1 app[4711]: {line}"),
    "rsyslog's escapes": lambda text: "Mar  1 10:00:00 n1 app: " + text.replace("\n", "#012").replace("\t", "#011"),
    "dmesg": each_line(lambda n, line: f"[ 5012.{n:06}] app[4711]: {line}"),
    "containerd": each_line(lambda n, line: f"2026-03-01T10:00:00.{n:09}Z stderr F {line}"),
    "compose": each_line(lambda n, line: f"web-1  | {line}"),
    "mpirun": each_line(lambda n, line: f"[1,3]<stderr>:{line}"),
    "srun": each_line(lambda n, line: f"3: {line}"),
    "a quotation": each_line(lambda n, line: f"> {line}"),
    "an unknown logger": each_line(lambda n, line: f"<job 77> [warn] relay.py:31 ~ {line}"),
    "an unknown logger's clock": each_line(lambda n, line: f"<job 77 at 10:00:{n // 3:02}.{n:03}> [warn] ~ {line}"),
    "journal JSON": each_line(lambda n, line: journal_record(line)),
    "Docker JSON": each_line(lambda n, line: json.dumps(
        {"log": line + "\n", "stream": "stderr", "time": "2026-03-01T10:00:00.5Z"})),
    "one JSON record": lambda text: json.dumps({"level": "error", "msg": text}) + "\n",
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
}
