"""Wait for what another thread or process does, however busy the machine is."""

import time

PATIENCE = 240


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
