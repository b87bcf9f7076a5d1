import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier_sandbox._wire import decode_check_values, encode_check_values


@given(st.lists(st.none() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False)))
def test_check_values_arrive_exactly(values):
    assert repr(decode_check_values(json.loads(encode_check_values(values)))) == repr(values)


@pytest.mark.parametrize(
    "forged",
    [None, [["text"], ""], [[0], ""], [[1e999], ""], json.loads(encode_check_values([1e999]))],
)
def test_a_worker_cannot_send_other_values(forged):
    with pytest.raises((TypeError, ValueError)):
        decode_check_values(forged)
