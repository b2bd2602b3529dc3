"""The fuzzer's first inputs can still be made."""

import pytest

from tests.fuzz.seeds import SEEDS


@pytest.mark.parametrize("target", SEEDS)
def test_each_target_has_seeds(kernel_cores, tmp_path, target):
    seeds = list(SEEDS[target](tmp_path))
    assert len(seeds) > 1 and all(seeds)
