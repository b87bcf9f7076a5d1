import sys

import pytest

from benchmarks.serve_load import measure


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_every_request_is_answered_through_faults():
    report = measure(requests=400, clients=8)
    assert report["outcomes"].keys() <= {"right verdict", "judge's verdict", "stated error"}
    assert report["outcomes"]["right verdict"] == 379 and report["judge_recovered"]
    assert (report["workers_killed"], report["exit_status"], report["processes_left"]) == (1, 0, 0)
