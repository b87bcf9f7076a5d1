import pytest

from autopyverifier.cli._verdicts import write_verdicts
from autopyverifier.errors import InputError
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict


def test_a_second_run_with_the_same_out_is_refused_and_harms_nothing(tmp_path):
    out = tmp_path / "verdicts.jsonl"
    pair = Row("q", "o", id="first"), Verdict(True, 1.0, True, "Fine.", "code", None)

    def first_run():
        yield pair
        with pytest.raises(InputError, match="Another command is writing"):
            write_verdicts([], out, "data")
        yield pair

    write_verdicts(first_run(), out, "data")
    assert out.read_text().count('"first"') == 2
    assert list(tmp_path.iterdir()) == [out]
    write_verdicts([pair], out, "data")
    assert out.read_text().count('"first"') == 1
