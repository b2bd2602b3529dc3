"""What is printed says no more and no less than the stored cases do."""

import json
import shlex

import pytest

from tests.serving import case, lines, two_causes
from tests.support import inquest, inquest_json


@pytest.mark.parametrize("name", ["a; echo $(b) 'c'", "--all"])
def test_a_suggested_command_takes_an_id_as_one_word(db, name):
    inquest("import", "-", *db, input=lines([{**case(1), "id": name}]))
    command = shlex.split(inquest("explain", *db).stdout.split("Example: ")[1].splitlines()[0])
    assert name in command and f"Case {name}," in inquest(*command[1:]).stdout
