"""`show` gives the lines round the fault only from the file that was compiled."""

import os

import pytest

from demo.cores import collect_core
from tests.support import inquest, inquest_json, run

SOURCE = """struct item { long key; long value; };

__attribute__((noinline)) long value_of(struct item *item) {
\tlong value = item->value; /* \033[31m */
\treturn value;
}

int main(int argc, char **argv) { return value_of((struct item *)argv[argc]); }
"""
FAULT = "> 4      long value = item->value;"


@pytest.fixture(params=["gcc", "clang-19"])
def built(request, kernel_cores, tmp_path):
    source = tmp_path / "project" / "src" / "item.c"
    source.parent.mkdir(parents=True)
    source.write_text(SOURCE)
    run(request.param, "-g", "src/item.c", "-o", tmp_path / "item", cwd=tmp_path / "project")
    return source, collect_core([tmp_path / "item"], tmp_path / "core")


def test_the_lines_are_shown_for_a_dump_and_for_a_stored_case(built, db):
    _, core = built
    inquest("ingest", core, *db)
    for shown in [inquest("show", core), inquest("show", inquest_json("show", core)["id"], *db)]:
        assert FAULT in shown.stdout and "  5      return value;" in shown.stdout and "\033" not in shown.stdout


def test_a_file_that_was_edited_since_is_not_shown(built):
    source, core = built
    source.write_text(SOURCE.replace("item->value", "item->key"))
    shown = inquest("show", core)
    assert "item->" not in shown.stdout and "may not be the file that was compiled" in shown.stderr


def test_nor_is_an_older_version(built):
    source, core = built
    source.write_text("// An older version.\n\n\n" + SOURCE)
    os.utime(source, (0, 0))
    assert "struct item" not in inquest("show", core).stdout


def test_a_checkout_elsewhere_can_be_named(built, tmp_path):
    source, core = built
    source.unlink()
    shown = inquest("show", core)
    assert FAULT not in shown.stdout and shown.stderr == ""
    (tmp_path / "checkout" / "src").mkdir(parents=True)
    (tmp_path / "checkout" / "src" / "item.c").write_text(SOURCE)
    assert FAULT in inquest("show", core, "--source", tmp_path / "checkout").stdout
    assert "no such folder" in inquest("show", core, "--source", tmp_path / "typo", status=2).stderr
