"""`inquest gdb`, with a real gdb."""

import os
import re
import shutil
import tarfile

import pytest

from tests.origins.known_origins import build
from tests.support import inquest, inquest_json, run
from tests.support.minidump_writer import LINUX, CoreContents, elf_modules, write_minidump
from tests.support.other_cpus import SYSROOT, qemu_user_core
from tests.support.wrappers import apport_report, compressed


def in_gdb(target, *flags, commands=("bt",), **options):
    asked = [word for command in commands for word in ("-ex", command)]
    return inquest("gdb", target, *flags, "--", "-nx", "--batch", *asked, **options).stdout


def assert_has_the_stack(text):
    assert re.search(r"#0 .*tier_of \(customer=0x0\)", text), text
    assert re.search(r"#1 .* in ship .*\s+at .*origins", text), text
    assert "__libc_start_call_main" in text or " in main " in text


@pytest.mark.parametrize("wrapper", ["plain", "zstd", "apport", "tar", "pipe", "minidump"])
def test_a_dump_opens_in_any_wrapper(order_crash, tmp_path, wrapper):
    core = order_crash("ship", "customer")
    path = core if wrapper == "plain" else tmp_path / "with spaces; and more"
    if wrapper in ("zstd", "apport"):
        path.write_bytes(apport_report(core) if wrapper == "apport" else compressed(core.read_bytes()))
    if wrapper == "tar":
        with tarfile.open(path, "w:gz") as archive:
            archive.add(core, "h17/core")
    if wrapper == "minidump":
        contents = CoreContents(core)
        write_minidump(path, contents, LINUX, elf_modules(contents), (*contents.signal(), []))
    (tmp_path / "scratch").mkdir()
    options = {"env": {**os.environ, "TMPDIR": str(tmp_path / "scratch")}}
    if wrapper == "pipe":
        path, options["input"] = "-", core.read_bytes()
    assert_has_the_stack(in_gdb(path, **options))
    assert list((tmp_path / "scratch").iterdir()) == []


def test_commands_can_be_typed(order_crash):
    assert_has_the_stack(inquest("gdb", order_crash("ship", "customer"), input=b"bt\nquit\n").stdout)


def test_a_binary_that_has_moved_and_its_debug_file_are_found(order_crash, programs, tmp_path):
    ran, symbols = tmp_path / "server", tmp_path / "symbols"
    symbols.mkdir()
    shutil.copy(build(programs, "g++"), ran)
    run("objcopy", "--only-keep-debug", ran, symbols / "any.name")
    run("strip", ran)
    core = order_crash("ship", "customer", program=ran)
    ran.rename(symbols / "renamed")
    assert_has_the_stack(in_gdb(core, "--symbols", symbols))


def test_a_stored_case_opens_with_its_stack_and_its_objects(order_crash, db):
    core = order_crash("ship", "customer", flags=["-O0"])
    inquest("ingest", core, *db)
    core_id = inquest_json("show", core)["id"]
    core.unlink()
    text = in_gdb(core_id[:8], *db,
                  commands=["bt", "up", "print order->customer", "print order->note", "print $_siginfo.si_signo"])
    assert_has_the_stack(text)
    assert "$1 = (Customer *) 0x0" in text and '"fragile"' in text and "$3 = 11" in text


@pytest.mark.parametrize("handler, thread", [("raise", "main"), ("abort", "worker")])
def test_gdb_stands_at_the_fault_and_not_in_the_handler(crash, db, handler, thread):
    core = crash("null_write", handler, thread)
    inquest("ingest", core, *db)
    case = inquest_json("show", core)
    for target in (core, case["id"]):
        assert f"$1 = {case['registers']['rip']}" in in_gdb(target, *db, commands=["print/x $pc"])


def test_another_cpus_dump_gets_gdb_multiarch(programs, tmp_path):
    program = build(programs, "aarch64", "-O2")
    core = qemu_user_core([program, "ship", "customer"], tmp_path / "core")
    assert_has_the_stack(in_gdb(core, "--exe", program, "--sysroot", SYSROOT))


def test_what_cannot_be_opened_is_refused_by_name(order_crash, db, tmp_path):
    (tmp_path / "notes").write_text("not a dump\n")
    assert "notes" in inquest("gdb", tmp_path / "notes", status=2).stderr
    inquest("import", "-", *db, input=b'{"id": "c1", "mechanism": "abort", "stack": ["main"]}\n')
    assert "c1: the case holds no machine state" in inquest("gdb", "c1", *db, status=2).stderr
    refusal = inquest("gdb", order_crash("global"), "--gdb", tmp_path / "no-gdb", status=2).stderr
    assert "no-gdb could not be started" in refusal
