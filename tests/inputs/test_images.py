"""A container image as --sysroot, and for `symbols add`."""

import os
import shutil
from pathlib import PurePosixPath as Link

import pytest

from demo.cores import collect_core
from tests.support import inquest, inquest_json, run
from tests.support.images import docker_files, layer, oci_files
from tests.support.wrappers import compressed


@pytest.fixture
def gone(kernel_cores, programs, tmp_path):
    """A core, the path of its program, which no longer exists, and that program's bytes."""
    (tmp_path / "app").mkdir()
    program = shutil.copy(programs.build("ledger.cpp"), tmp_path / "app/ledger")
    core, content = collect_core([program], tmp_path / "core"), program.read_bytes()
    program.unlink()
    return core, str(program)[1:], content


def is_found(core, *flags, **options):
    return "post_entry" in str(inquest_json("show", core, *flags, **options)["site"])


def test_an_image_that_umoci_wrote(gone, tmp_path):
    core, path, program = gone
    (tmp_path / "files").mkdir()
    (tmp_path / "files/ledger").write_bytes(program)
    layout = tmp_path / "layout"
    run("umoci", "init", "--layout", layout)
    run("umoci", "new", "--image", f"{layout}:1")
    run("umoci", "insert", "--rootless", "--image", f"{layout}:1", tmp_path / "files", "/" + os.path.dirname(path))
    run("tar", "-cf", tmp_path / "image.tar", "-C", layout, ".")
    assert not is_found(core)
    for number, image in enumerate([layout, tmp_path / "image.tar"]):
        assert is_found(core, "--sysroot", image)
        env = os.environ | {"INQUEST_SYMBOL_STORE": str(tmp_path / f"store{number}")}
        assert inquest_json("symbols", "add", image, env=env)["added"] == 1 and is_found(core, env=env)


@pytest.mark.parametrize("pack", [
    lambda layers: layer(docker_files(layers)),
    lambda layers: compressed(layer(docker_files(layers)), "gzip"),
    lambda layers: layer(oci_files(list(map(compressed, layers)))),
])
def test_later_layers_change_earlier_ones(gone, tmp_path, pack):
    core, path, program = gone
    folder = os.path.dirname(path)
    for expected, *layers in [
        (True, {path: b"\x7fELF older"}, {}, {path: program}),
        (False, {path: program}, {path: b"#!/bin/sh"}),
        (False, {path: program}, {f"{folder}/.wh.ledger": b""}),
        (False, {path: program}, {f"{folder}/.wh..wh..opq": b""}),
        (True, {path: program, f"{folder}/.wh..wh..opq": b""}),
        (True, {folder: Link("/usr/bin")}, {path: program}),
        (True, {"usr/bin/first": program, path: "usr/bin/first"}, {"usr/.wh.bin": b""}),
        (False, {"usr/bin/ledger": program, folder: Link("/usr/bin")}, {folder: None}),
    ]:
        (tmp_path / "image").write_bytes(pack(list(map(layer, layers))))
        assert is_found(core, "--sysroot", tmp_path / "image") == expected, [list(one) for one in layers]


def test_a_tar_of_a_root_writes_nothing_outside_and_leaves_nothing(gone, tmp_path):
    core, path, program = gone
    outside, temporary = tmp_path / "outside", tmp_path / "temporary"
    outside.mkdir()
    temporary.mkdir()
    (tmp_path / "root.tar").write_bytes(layer({
        path: program, "link": Link(outside), "link/a": program, "../../../outside/b": program, f"{outside}/c": program,
        "loop": Link("loop"), "loop/d": program, "link/.wh...": b""}))
    inquest("show", core, "--sysroot", tmp_path / "root.tar", env=os.environ | {"TMPDIR": str(temporary)})
    assert not [*outside.iterdir(), *temporary.iterdir()]
    (tmp_path / "root.tar").write_bytes(layer({path: program}))
    assert is_found(core, "--sysroot", tmp_path / "root.tar")


@pytest.mark.parametrize("content, cause", [
    (b"text", "neither a folder nor"),
    (layer(oci_files([layer({"a": b""})], [layer({"b": b""})])), "2 images"),
    (layer({"manifest.json": b'[{"Layers": ["a.tar"]}]'}), "lacks a.tar"),
    (layer({"manifest.json": b"[{"}), "manifest is damaged"),
    (layer(docker_files([b"encrypted"])), "layer 1 is not a tar"),
], ids=range(5))
def test_an_unusable_image_is_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "image").write_bytes(content)
    error = inquest_json("show", "core", "--sysroot", tmp_path / "image", status=2)["error"]
    assert str(tmp_path / "image") in error and cause in error
