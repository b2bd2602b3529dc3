"""`show --variables`, and what a stored case keeps of them."""

import base64
import json
import lzma
import os
import re

import pytest

from demo.cores import collect_core
from tests.origins.gdb_values import compare_with_gdb
from tests.support import PEERS, ROOT, crashing_frames, inquest, inquest_json, names
from tests.support.other_cpus import SYSROOT, build_aarch64, qemu_user_core
from tests.support.serving import serving
from tests.support.wrappers import decompressed

SECRET = "from-the-environment"
LIBCXX = PEERS / "libc++" / "usr/lib/llvm-19"
# Each address has become 0x.
EXPECTED = {
    "argument": '0x "types"',
    "title": '@0x: "a title"',
    "from_environment": "0x <in the environment>",
    "unreadable": "0x <error: Cannot access memory at address 0x>",
    "awkward": '0x "<img src=x onerror=\\"document.title=\'run\'\\">\\n\\033[31m café \\377!"',
    "flag": "true",
    "small": "-5 '\\373'",
    "large": "18446744073709551615",
    "huge": str(-2**100),
    "third": "0.33333333333333331",
    "colour": "Colour::green",
    "access": "(may_read | may_run)",
    "numbers": "{1, 2, 3}",
    "buffer": "\"abc\", '\\000' <repeats 28 times>",
    "function": "0x <read_from(long const*)>",
    "password": '"hunter2"',
    "long_text": "'x' <repeats 200 times>...",
    "view": '"a title"',
    "unique": "std::unique_ptr<Point> = {get() = 0x}",
    "shared": "std::shared_ptr<Point> (use count 1, weak count 1) = {get() = 0x}",
    "weak": "std::weak_ptr<Point> (use count 1, weak count 1) = {get() = 0x}",
    "empty": "std::shared_ptr<Point> (empty) = {get() = 0x}",
    "vector": "std::vector of length 3, capacity 3",
    "map": "std::map with 2 elements",
    "set": "std::set with 1 element",
    "hashed": "std::unordered_map with 3 elements",
    "list": "std::list with 2 elements",
    "deque": "std::deque with 300 elements",
    "some": "std::optional = {[contained value] = 9}",
    "none": "std::optional [no contained value]",
    "atomic": "std::atomic<int> = { 7 }",
}


def variables_of(case, function):
    frames = crashing_frames(case)
    return {variable["name"]: variable for variable in frames[names(frames).index(function)]["variables"]}


def values_of(case, function):
    return {name: one["value"] and re.sub(r"0x\w+", "0x", one["value"])
            for name, one in variables_of(case, function).items()}


@pytest.fixture
def core_of(kernel_cores, programs, tmp_path):
    def run(mode, *flags, compiler="g++"):
        program = programs.build("variables.cpp", *flags, compiler=compiler)
        return collect_core([program, mode], tmp_path / f"{mode}.core", env={**os.environ, "SECRET": SECRET})

    return run


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-O0"), ("g++", "-O2"), ("g++", "-O2 -gdwarf-4 -gz"), ("clang++-19", "-O0"), ("clang++-19", "-O2"),
    ("clang++-19", f"-O1 -nostdinc++ -isystem {LIBCXX}/include/c++/v1 -stdlib=libc++ -L{LIBCXX}/lib "
                   f"-Wl,--disable-new-dtags,-rpath,{LIBCXX}/lib")], ids=lambda text: text[:18])
def test_values_of_every_type(core_of, programs, tmp_path, compiler, flags):
    if "libc++" in flags and not LIBCXX.exists():
        pytest.skip("libc++ is not installed; run scripts/setup-peers")
    core = core_of("types", *flags.split(), compiler=compiler)
    case = inquest_json("show", "--variables", core)
    values = values_of(case, "of_every_type")
    assert {name: values[name] for name in EXPECTED} == EXPECTED and values["precise"] in ("0.5", None)
    shape = variables_of(case, "of_every_type")["shape"]
    assert (shape["kind"], shape["type"]) == ("local", "Shape *")
    target = shape["points_to"] or variables_of(case, "of_every_type")["figure"]["points_to"]
    assert re.fullmatch(r'\{name = 0x\w+ "square", corner = \{\.\.\.\}, sides = 4, tilt = -3\}', target)
    assert variables_of(case, "of_every_type")["title"]["kind"] == "argument"
    assert variables_of(case, "of_every_type")["function"]["type"] == "long (*)(const long *)"
    _, others = compare_with_gdb(programs.build("variables.cpp", *flags.split(), compiler=compiler), core, tmp_path)
    assert [one[3] for one in others if one[0] == "different"] == ["from_environment"]


def test_values_on_aarch64(programs, tmp_path):
    program = build_aarch64(programs, "variables.cpp")
    core = qemu_user_core([program, "types"], tmp_path / "core")
    case = inquest_json("show", "--variables", core, "--exe", program, "--sysroot", SYSROOT)
    values = values_of(case, "of_every_type")
    expected = {**EXPECTED, "from_environment": "0x"}
    assert {name: values[name] for name in expected} == expected


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_optimised_code_gives_pieces_and_entry_values_and_says_what_is_lost(core_of, compiler):
    values = values_of(inquest_json("show", "--variables", core_of("registers", compiler=compiler)), "in_registers")
    assert values["point"] == "{x = 7, y = 8}" and {values["ratio"], values["half"]} <= {"2.5", "0.5", None}
    core = core_of("forgetful", compiler=compiler)
    assert values_of(inquest_json("show", "--variables", core), "forgetful") == {"attempt": "3", "forgotten": None}
    assert re.search(r"arg +attempt = 3\n +arg +forgotten = <lost>", inquest("show", "--variables", core).stdout)


def test_numbers_in_vector_registers_are_read_and_kept(core_of, db):
    core = core_of("registers", "-Og")
    values = values_of(inquest_json("show", "--variables", core), "in_registers")
    assert (values["ratio"], values["half"]) == ("2.5", "0.5")
    inquest("ingest", core, *db)
    assert inquest_json("rediagnose", *db)["changed"] == 0


def test_variables_appear_only_on_request_and_send_the_terminal_no_control_codes(core_of):
    core = core_of("types")
    assert "hunter2" not in inquest("show", "--json", core).stdout + inquest("show", "--all", core).stdout
    text = inquest("show", "--variables", core).stdout
    assert "hunter2" in text and "\033" not in text


def test_a_stored_case_has_its_variables_without_the_binary(core_of, programs, db, tmp_path):
    core = core_of("types")
    inquest("ingest", core, *db)
    case = inquest_json("show", "--variables", core)
    assert inquest_json("rediagnose", *db)["changed"] == 0
    assert variables_of(inquest_json("show", "--variables", case["id"], *db), "of_every_type")["password"]
    inquest("ingest", core, "--db", tmp_path / "again.db")
    with serving(["--db", tmp_path / "again.db"]) as server:
        assert server.get(f"/api/v1/cases/{case['id']}?variables=1")["threads"] == case["threads"]
        assert "hunter2" not in json.dumps(server.get(f"/api/v1/cases/{case['id']}"))
    inquest("report", "-o", tmp_path / "report.html", *db)
    assert "hunter2" not in (tmp_path / "report.html").read_text()
    assert "hunter2" in inquest("report", "--variables", "-o", "-", *db).stdout


def stored_bytes(db, parts=("derived", "observed")):
    """All that `export` gives, with the packed parts unpacked."""
    [line] = inquest_json("export", *db)["cases"]
    return json.dumps(line).encode() + b"".join(decompressed(base64.b64decode(line[part])) for part in parts)


def test_no_memory_stores_no_value_and_no_command_line(core_of, db, tmp_path):
    core = core_of("types")
    inquest("ingest", core, *db)
    assert b"hunter2" in stored_bytes(db) and SECRET.encode() not in stored_bytes(db, ["derived"])
    bare = ["--db", tmp_path / "bare.db"]
    inquest("ingest", "--no-memory", core, *bare)
    assert not re.search(b"hunter2|square|a title|types\\b", stored_bytes(bare).replace(b"types.core", b""))
    case = inquest_json("show", "--variables", inquest_json("show", core)["id"], *bare)
    assert "stored without memory" in case["variables_note"] and "variables" not in crashing_frames(case)[0]


def test_a_deep_stack_says_where_its_variables_end(core_of):
    case = inquest_json("show", "--variables", core_of("deep"))
    assert ["variables" in frame for frame in crashing_frames(case)[62:66]] == [True, True, False, False]
    assert "From frame #64 on" in case["variables_note"]


def test_a_case_that_was_stored_without_variables_gets_them_from_its_stack(core_of, db):
    core = core_of("forgetful", "-O0")
    inquest("ingest", "--no-origins", core, *db)
    case = inquest_json("show", "--variables", inquest_json("show", core)["id"], *db)
    assert values_of(case, "forgetful")["attempt"] == "3" and case["origin"] is None


def test_a_case_from_the_first_release_says_why_it_has_none(db):
    db[1].write_bytes(lzma.decompress((ROOT / "tests/released/1/cases.db.xz").read_bytes()))
    for line in inquest_json("export", *db)["cases"][:5]:
        case = inquest_json("show", "--variables", line["id"], *db)
        assert case["variables_note"] or any(frame.get("variables") for frame in crashing_frames(case))
