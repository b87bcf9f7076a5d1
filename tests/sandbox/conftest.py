import pytest

from autopyverifier_sandbox import Limits, Sandbox


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox(workers=2) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def strict():
    """A sandbox whose limits are cheap to reach."""
    with Sandbox(Limits(seconds=0.1, memory_mb=64, max_timeouts=2), workers=2) as sandbox:
        yield sandbox
