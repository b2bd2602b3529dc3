import pytest

from tests.field.workshop import Missing, Workshop


@pytest.fixture(scope="session")
def shop(kernel_cores, tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("field"))


@pytest.fixture
def crash_in_the_field(shop):
    """Calls a function of the workshop, and skips the test if that needs something which is not installed."""

    def run(crash):
        try:
            return crash(shop)
        except Missing as missing:
            pytest.skip(str(missing))

    return run
