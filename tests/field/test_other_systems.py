"""Dumps from handlers and CPUs that the other tests do not have."""

import os
import platform
import struct
import subprocess

from tests.field.workshop import installed
from tests.support import PATIENCE, crashing_frames, inquest_json, names, run
from tests.support.elf_core import Core


def test_crashpad_names_libraries_by_soname_alone(shop, crash_in_the_field, tmp_path):
    handler = crash_in_the_field(lambda _: installed("/usr/lib/chromium/chrome_crashpad_handler"))
    program = shop.compile("c_libraries.c", run("pkg-config", "--cflags", "--libs", "glib-2.0", "sqlite3"))
    client = shop.compile("crashpad_client.c", "-shared -fPIC")
    subprocess.run([program, "last_row"], cwd=tmp_path, timeout=PATIENCE,
                   env={**os.environ, "LD_PRELOAD": str(client), "CRASHPAD_HANDLER": handler})
    case = inquest_json("show", next(tmp_path.glob("database/*/*.dmp")))
    assert (case["source"], case["mechanism"], case["site"]) == (
        "minidump", "null-dereference", "sqlite3_last_insert_rowid"
    )
    assert "last_row" in names(crashing_frames(case)) and case["labels"]["kernel"] == platform.release()


def test_a_shadow_stack_stops_a_return(crash, tmp_path):
    """Simulated: the core of a return to a non-canonical address gets the signal that a shadow stack gives."""
    core = Core(crash("overflowed_return"))
    struct.pack_into("<iii4xQ", core.content, core.note(Core.SIGNAL), 11, 0, 10, 0)
    (tmp_path / "core").write_bytes(core.content)
    case = inquest_json("show", tmp_path / "core")
    assert (case["signal_code"], case["mechanism"]) == ("SEGV_CPERR", "return-address-overwritten")
