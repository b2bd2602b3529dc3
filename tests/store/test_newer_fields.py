"""Packed fields that a newer inquest added survive import, upload and export."""

import base64
import subprocess

import pytest

from tests.support import inquest, inquest_json
from tests.support.serving import serving
from tests.support.storing import exported, put

pytest_plugins = ["tests.support.storing"]


class Raw(bytes):
    """Already CBOR."""


def head(major, number):
    for code, size in ((number, 0), (24, 1), (25, 2), (26, 4), (27, 8)):
        if number < (256 ** size if size else 24):
            return bytes([major << 5 | code]) + (number.to_bytes(size, "big") if size else b"")


def encode(value):
    if isinstance(value, Raw):
        return value
    if isinstance(value, int):
        return head(0, value) if value >= 0 else head(1, ~value)
    if isinstance(value, bytes):
        return head(2, len(value)) + value
    if isinstance(value, str):
        return head(3, len(value.encode())) + value.encode()
    if isinstance(value, list):
        return head(4, len(value)) + b"".join(map(encode, value))
    return b"\xbf" + b"".join(encode(key) + encode(item) for key, item in value.items()) + b"\xff"


def decode(data):
    """Takes one item off the front of a bytearray."""
    first = data.pop(0)
    if first == 0xBF:
        pairs = {}
        while data[0] != 0xFF:
            key = decode(data)
            pairs[key] = decode(data)
        data.pop(0)
        return pairs
    major, number = first >> 5, first & 31
    if number >= 24:
        number = int.from_bytes(take(data, 1 << (number - 24)), "big")
    if major == 4:
        return [decode(data) for _ in range(number)]
    if major in (2, 3):
        return take(data, number) if major == 2 else take(data, number).decode()
    return ~number if major == 1 else number


def take(data, count):
    taken = bytes(data[:count])
    del data[:count]
    return taken


def zstd(data, flag):
    return subprocess.run(["zstd", "-q", flag], input=data, capture_output=True, check=True).stdout


def pack(value):
    plain = encode(value)
    return base64.b64encode(zstd(plain, f"--stream-size={len(plain)}")).decode()


def unpack(text):
    return decode(bytearray(zstd(base64.b64decode(text), "-d")))


def add_fields(value, path):
    """Gives every object a field that holds its own path, so that a field cannot move unnoticed."""
    if isinstance(value, list):
        return [add_fields(item, f"{path}/{index}") for index, item in enumerate(value)]
    if not isinstance(value, dict) or path.endswith(("measurements", "auxv")):
        return value
    if path.endswith("registers"):
        return {**value, 99: len(path)}
    return {**{key: add_fields(item, f"{path}/{key}") for key, item in value.items()}, "later": {"at": [path, -1]}}


@pytest.fixture
def line(crash, db):
    inquest("ingest", crash("null_read"), *db)
    return exported(db)[0]


def newer(line):
    return {**line, **{part: pack(add_fields(unpack(line[part]), part)) for part in ("derived", "observed")}}


def unpacked(line):
    return {**line, "derived": unpack(line["derived"]), "observed": unpack(line["observed"])}


def test_newer_fields_survive_at_every_depth(line, db, new_db):
    given = newer(line)
    assert "later" in unpack(given["derived"])["threads"][0]["frames"][1]
    imported, uploaded = new_db(), new_db()
    assert put(imported, [given])["warnings"] == []
    with serving(uploaded) as server:
        assert server.upload([given])["added"] == 1
    for store in (imported, uploaded):
        assert unpacked(exported(store)[0]) == unpacked(given)
    assert inquest_json("show", line["id"], *imported) == inquest_json("show", line["id"], *db)

    inquest("label", "--all", "--set", "ticket=1", *imported)
    assert unpack(exported(imported)[0]["derived"]) == unpack(given["derived"])
    assert inquest_json("rediagnose", *imported)["rediagnosed"] == 1
    [after] = map(unpacked, exported(imported))
    assert after["observed"] == unpack(given["observed"]) and after["derived"] == unpack(line["derived"])


def test_an_edit_drops_only_the_fields_of_what_it_replaces(line, new_db):
    db = new_db()
    put(db, [{**newer(line), "stack": ["f"], "modules": ["m"]}])
    derived = unpack(exported(db)[0]["derived"])
    assert "later" in derived and "later" in derived["threads"][0]
    assert "later" not in derived["threads"][0]["frames"][0] and "later" not in derived["modules"][0]


def test_a_newer_field_may_have_any_cbor_type(line, tmp_path):
    # true, null, 1.5, a tagged time, a map with a length, and an array and a text without one.
    value = Raw(bytes.fromhex("87 f5 f6 fb3ff8000000000000 c11a69a38180 a1616101 9f01ff 7f6161ff"))
    db = ["--db", tmp_path / "copy.db"]
    put(db, [{**line, "derived": pack({"later": value, **unpack(line["derived"])})}])
    assert encode("later") + value in zstd(base64.b64decode(exported(db)[0]["derived"]), "-d")
