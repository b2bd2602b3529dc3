"""`stacks` on logs as people save them, and its other forms of output."""

import gzip
import itertools
import json
import re

import pytest

from tests.support.gdb_logs import IDLE, log_of
from tests.support import inquest, inquest_json

# The expected figure counts each of 7 threads three times: twice in coredumpctl's summary, and once in gdb's list.
COUNTED_MORE_THAN_ONCE = {"coredumpctl-then-gdb-aarch64.txt": 7}

SAVED_AS = {
    "as found": lambda text: text.encode("latin-1"),
    "CRLF": lambda text: re.sub("\r?\n", "\r\n", text).encode("latin-1"),
    "CR": lambda text: re.sub("\r?\n", "\r", text).encode("latin-1"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16BE without a mark": lambda text: text.encode("utf-16-be"),
    "UTF-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "gzip": lambda text: gzip.compress(text.encode("latin-1")),
    "colour": lambda text: re.sub("(0x[0-9a-f]+)", "\033[34m\\1\033[m", text).encode("latin-1"),
    "time stamps": lambda text: re.sub("(?m)^", "2026-03-01T10:00:00.123Z ", text).encode("latin-1"),
    "pdsh": lambda text: re.sub("(?m)^", "node07: ", text).encode("latin-1"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_public_samples(samples, form):
    folder = samples / "stack-logs"
    wrong = {}
    for name, expected in json.loads((folder / "expected.json").read_text())["files"].items():
        result = inquest_json("stacks", "-", input=SAVED_AS[form]((folder / name).read_bytes().decode("latin-1")))
        wanted = (
            COUNTED_MORE_THAN_ONCE.get(name, expected["threads"]),
            expected.get("unique_by_address", result["unique"]),
        )
        unread = [warning for warning in result["warnings"] if "could not be read" in warning]
        if (result["threads"], result["unique"]) != wanted or unread:
            wrong[name] = (result["threads"], result["unique"], wanted, unread)
    assert not wrong, str(wrong)


@pytest.mark.parametrize(
    "prefix, source",
    [
        ("[1,{}]<stdout>:", "rank7"),
        ("[{}] ", "rank7"),
        ("{:2}: ", "rank7"),
        ("node{:02}: ", "node07"),
        ("[2026-03-01 10:00:00] {}: ", "rank7"),
    ],
)
def test_interleaved_ranks_and_the_odd_one_out(prefix, source):
    def rank_lines(rank):
        inside = ["MPIDI_progress", "MPIR_Wait", "MPIR_Barrier"][rank % 3 :]
        stack = ["PMPI_Recv", "halo", "main"] if rank == 7 else [*inside, "PMPI_Barrier", "main"]
        return [prefix.format(rank) + line for line in log_of(stack, IDLE, base=rank + 1 << 32).splitlines()]

    rows = list(itertools.zip_longest(*map(rank_lines, range(25)), fillvalue="step done"))
    result = inquest_json("stacks", "-", input="\n".join(itertools.chain(*rows)).encode())
    [outlier] = result["outliers"]
    assert (result["threads"], result["unique"], outlier["source"]) == (50, 3, f"-:{source}")
    assert inquest_json("stacks", "-", "--all", input="\n".join(itertools.chain(*rows)).encode())["unique"] == 5
    assert re.fullmatch(
        "24 ranks wait in MPI_Barrier; (rank 7|node07) is in MPI_Recv, called from halo", outlier["reason"]
    )


def test_odd_host_without_mpi_and_none_where_all_differ(tmp_path):
    for host in range(8):
        extra = [["__lll_lock_wait", "flush"]] if host == 5 else []
        (tmp_path / f"h{host}").write_text(log_of(IDLE, [f"step{host}", "main"], *extra))
    assert [outlier["source"] for outlier in inquest_json("stacks", tmp_path)["outliers"]] == [str(tmp_path / "h5")]
    (tmp_path / "h5").unlink()
    assert inquest_json("stacks", tmp_path)["outliers"] == []


def test_a_listing_printed_twice_counts_once_but_a_later_snapshot_counts():
    log = log_of(IDLE, ["compute", "main"])
    assert inquest_json("stacks", "-", input=(log + log).encode())["threads"] == 2
    assert inquest_json("stacks", "-", input=(log + log_of(IDLE, ["write", "main"])).encode())["threads"] == 4


def test_processes_with_nothing_between_them_are_told_apart():
    logs = [log_of(IDLE, ["compute", "main"], base=n << 32).replace("LWP ", f"LWP {n}") for n in (1, 2, 3)]
    result = inquest_json("stacks", "-", input="".join(logs).encode())
    assert (result["threads"], result["unique"], len(result["sources"])) == (6, 2, 3)


def test_whole_addresses_count_within_a_process():
    log = "Thread 1 (LWP 1):\n#0  0x1001234 in ?? ()\nThread 2 (LWP 2):\n#0  0x1005234 in ?? ()\n"
    assert inquest_json("stacks", "-", input=log.encode())["unique"] == 2


def test_truncated_and_unknown_lines_are_counted():
    log = log_of(IDLE) + "@@ #2  0x00007f01 in lost ()\nThread 2 (LWP 102):\n#0  0x00007f0"
    result = inquest_json("stacks", "-", input=log.encode())
    assert result["threads"] == 2 and "1 line looks like a frame" in result["warnings"][0]


def test_other_files_are_skipped_in_a_folder_and_fail_when_named(tmp_path):
    (tmp_path / "a.log").write_text(log_of(IDLE))
    (tmp_path / "notes").write_text("nothing here\n")
    assert inquest_json("stacks", tmp_path)["skipped"] == 1
    assert len(inquest_json("stacks", tmp_path / "a.log", tmp_path / "notes", status=1)["failed"]) == 1
    assert "notes" in inquest_json("stacks", tmp_path / "notes", status=2)["error"]
    inquest("stacks", "--html", tmp_path / "notes", tmp_path / "a.log", status=2)
    assert (tmp_path / "notes").read_text() == "nothing here\n"


def test_output_forms(tmp_path):
    before, after = tmp_path / "before", tmp_path / "after"
    before.write_text(log_of(IDLE, IDLE, IDLE, ["ping", "pong"] * 500 + ["main"]))
    after.write_text(log_of(IDLE, ["__lll_lock_wait", "worker"]))
    text = inquest("stacks", before).stdout
    assert "the 2 frames above repeat 500 times" in text and text.index("ping") < text.index("pthread_cond_wait")
    assert inquest("stacks", after, "--folded").stdout == "worker;__lll_lock_wait 1\nworker;pthread_cond_wait 1\n"
    assert "`- 2 worker\n   |- 1 __lll_lock_wait\n" in inquest("stacks", after, "--tree").stdout
    assert inquest_json("stacks", before, "--thread-name", "pool4")["threads"] == 1
    changes = inquest_json("stacks", "--diff", before, after)["stacks"]
    assert sorted((stack["before"], stack["after"]) for stack in changes) == [(0, 1), (1, 0), (3, 1)]
    saved = inquest("stacks", before, "--save").stdout
    tagged = f"node1: {saved}node2: {saved}".encode()
    assert inquest_json("stacks", "-", input=tagged)["threads"] == 8
    assert "truncated" in inquest_json("stacks", "-", input=saved[:-20].encode(), status=2)["error"]


def test_saving_does_not_overwrite_the_first_of_several_saved_files(tmp_path):
    saved = inquest("stacks", "-", "--save", input=log_of(IDLE).encode()).stdout
    for host in "ab":
        (tmp_path / host).write_text(saved)
    assert "not overwritten" in inquest("stacks", "--save", tmp_path / "a", tmp_path / "b", status=2).stderr
    inquest("stacks", "-", "--save", tmp_path / "a", input=log_of(IDLE, IDLE).encode())
    assert inquest_json("stacks", tmp_path)["threads"] == 3
