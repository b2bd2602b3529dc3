"""The origin of a bad value, in small crashes whose truth is known."""

import re
import shutil

import pytest

from demo.cores import collect_core
from tests.origins.known_origins import KNOWN, UNKNOWABLE, build
from tests.support import FULL, PROGRAMS, inquest, inquest_json, run, sql, thinned
from tests.support.other_cpus import SYSROOT, qemu_user_core

BUILDS = [(compiler, level) for compiler in ["g++", "clang++-19", "aarch64"] for level in ["-O0", "-O2"]]
BUILDS += [("g++", "-O2 -DONLY_NOINLINE"), ("clang++-19", "-Os -no-pie -fno-pie -gsplit-dwarf")]
if FULL:
    BUILDS += [("g++", "-O3 -gdwarf-4 -fdebug-types-section"), ("g++", "-Og -static"), ("g++", "-O1 -gsplit-dwarf"),
               ("clang++-19", "-O2 -DONLY_NOINLINE"), ("aarch64", "-O2 -DONLY_NOINLINE")]
SOURCE = (PROGRAMS / "origins.cpp").read_text().splitlines()


@pytest.mark.parametrize("compiler, flags", BUILDS)
def test_nine_in_ten_origins_are_right_and_none_is_wrong(kernel_cores, programs, tmp_path, compiler, flags):
    program = build(programs, compiler, *flags.split())
    is_foreign = compiler == "aarch64"

    def origin_of(arguments):
        core = (qemu_user_core if is_foreign else collect_core)([program, *arguments], tmp_path / "core")
        return inquest_json("show", core, "--exe", program, *(["--sysroot", SYSROOT] if is_foreign else []))["origin"]

    # AArch64 does not trap a division by zero.
    crashes = thinned([known for known in KNOWN if not (is_foreign and "divisor" in known.function)])
    found = {known: origin for known in crashes if (origin := origin_of(known.arguments))}
    print(f"{compiler} {flags}: {len(found)} of {len(crashes)}")
    assert {known.label: origin for known, origin in found.items() if not known.is_answer(origin)} == {}
    assert len(found) >= 0.9 * len(crashes), [known.label for known in crashes if known not in found]
    assert {origin["file"] for origin in found.values()} == {str(PROGRAMS / "origins.cpp")}
    assert [origin_of(arguments) for arguments in UNKNOWABLE] == [None] * len(UNKNOWABLE)


def test_the_default_view_says_where_the_pointer_was_read_and_who_got_it(order_crash):
    core = order_crash("ship", "customer")
    origin = inquest_json("show", core)["origin"]
    assert origin["expression"] == "order->customer" and "tier_of(order->customer)" in SOURCE[origin["line"] - 1]
    text = inquest("show", core).stdout
    assert re.search(r"`order->customer` is null: the member `Order::customer` of the Order at 0x\w+, read in `ship` "
                     rf"\(origins.cpp:{origin['line']}\) and passed to `tier_of`\.", text)
    assert len(text.splitlines()) <= 30


def test_a_line_in_a_smart_pointers_header_is_not_given_for_the_programs_own(order_crash):
    origin = inquest_json("show", order_crash("unique", "owner"))["origin"]
    assert "order->owner->tier" in SOURCE[origin["line"] - 1]


def test_where_paths_disagree_the_trail_stops_at_the_last_argument(order_crash):
    case = inquest_json("show", order_crash("either", "customer", flags=["-O0"]))
    assert [case["origin"][key] for key in ("kind", "name", "function")] == ["argument", "customer", "tier_of"]
    assert "the member `Order::customer` and the result of `find_customer`" in case["evidence"][-1]


def test_without_dwarf_the_offsets_are_given(order_crash, programs, tmp_path):
    stripped = tmp_path / "stripped"
    shutil.copy(build(programs, "g++"), stripped)
    run("strip", "--strip-debug", stripped)

    def origin(*arguments):
        found = inquest_json("show", order_crash(*arguments, program=stripped))["origin"]
        return found["kind"], found["name"], found["expression"], found["function"]

    assert origin("ship", "customer") == ("member", None, "the word at +0x20 of the first argument", "ship")
    assert origin("chain", "address")[2] == "the word at +0x10 of the word at +0x20 of the first argument"
    assert origin("global")[:2] == ("global", "current_customer")
    assert origin("returned")[:2] == ("returned", "find_customer")


@pytest.mark.parametrize("arguments, remark", [
    (["nested", "text"], 'is the text "delivery"'),
    (["member", "poison"], "poison pattern 0x5a5a5a5a5a5a5a5a, which jemalloc"),
    (["constant_wild"], "poison pattern 0xdeadbeef"),
])
def test_text_and_poison_are_recognised(order_crash, arguments, remark):
    assert remark in " ".join(inquest_json("show", order_crash(*arguments))["evidence"])


def test_an_ordinary_wild_pointer_is_called_neither(order_crash):
    assert not re.search("poison|text", " ".join(inquest_json("show", order_crash("member", "wild"))["evidence"]))


def test_a_call_that_the_linker_padded_is_followed(order_crash):
    core = order_crash("ship", "customer", flags=["-fPIC", "-fno-plt"])
    assert inquest_json("show", core)["origin"]["name"] == "Order::customer"


def test_a_null_given_to_32_bit_memcpy_is_not_a_skewed_stack(order_crash):
    case = inquest_json("show", order_crash("in_memcpy", "buffer", flags=["-m32"]))
    assert case["mechanism"] == "null-dereference"


def test_a_stored_case_keeps_its_origin_and_finds_it_again(order_crash, db):
    cores = [order_crash(known.function, known.spoiled or "nothing") for known in KNOWN[::4]]
    inquest("ingest", *cores, *db)
    assert inquest_json("rediagnose", *db)["changed"] == 0
    for core in cores:
        case = inquest_json("show", core)
        assert inquest_json("show", case["id"], *db)["origin"] == case["origin"]
    assert sql(db, "SELECT origin FROM cases WHERE site = 'member'")[0] == {"origin": "Order::customer"}


def test_without_memory_the_names_stay_and_the_addresses_go(order_crash, db):
    core = order_crash("ship", "customer")
    inquest("ingest", "--no-memory", core, *db)
    origin = inquest_json("show", inquest_json("show", core)["id"], *db)["origin"]
    assert origin["name"] == "Order::customer" and "`order->customer`" in origin["description"]
    assert "0x" not in origin["description"]
