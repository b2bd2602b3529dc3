"""Pastes that users brought, which are kept outside the project."""

import json

import pytest

from tests.support import ROOT, inquest_json
from tests.support.dialects import WRAPPINGS

PASTES = ROOT.parent / "shared" / "cases" / "pastes"
pytestmark = pytest.mark.skipif(not PASTES.is_dir(), reason="the pastes in ../shared are not here")


def values_of(result):
    stacks = result["stacks"]
    top = stacks[0]["frames"][0]
    return {
        "threads": result["threads"],
        "unique": result["unique"],
        "counts": [len(stack["threads"]) for stack in stacks],
        "functions": sorted(([frame["function"] for frame in stack["frames"]] for stack in stacks), key=str),
        "modules": [frame["module"] for frame in stacks[0]["frames"]],
        "activity": stacks[0]["activity"],
        "top_function": top["function"],
        "top_file": top["file"],
        "top_line": top["line"],
    }


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_each_paste_gives_its_values(wrapping):
    pastes = [paste for paste in json.loads((PASTES / "expected.json").read_text()) if paste["file"].endswith(".txt")]
    assert pastes
    for paste in pastes:
        result = inquest_json("stacks", "-", input=WRAPPINGS[wrapping]((PASTES / paste["file"]).read_text()).encode())
        expected = paste["expected"]
        expected.get("functions", []).sort(key=str)
        if outlier := expected.pop("outlier", None):
            [named] = result["outliers"]
            assert ("MPI_Recv" if "MPI_Recv" in outlier else "next_batch") in json.dumps(named), paste["file"]
        assert {key: values_of(result)[key] for key in expected} == expected, paste["file"]
