import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from autopyverifier.errors import InputError
from autopyverifier.rows import make_arguments
from autopyverifier.rows._values import MAX_ROW_CHARS


def test_messages_become_text_and_values_plain_json():
    chat = np.array([{"role": "user", "content": "Hi", "tool_calls": float("nan")}])
    context = {
        "list": (np.int64(1), np.float32(0.5), float("inf"), {2, 1}),
        "day": datetime.date(2020, 1, 2),
        3: Decimal("1.50"),
        "padding": pd.NA,
        "inner": {"kept": None},
    }
    expected = {"list": [1, 0.5, None, [1, 2]], "day": "2020-01-02", "3": "1.50"}
    assert repr(make_arguments(chat, None, context)) == repr(
        ("Hi", "", expected | {"inner": {"kept": None}})
    )
    assert make_arguments("q", "o", None) == ("q", "o", {})


def circular():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("context", "message"),
    [
        ("Paris", "context must be a dict"),
        ({"x": object()}, "type object is not JSON"),
        ({"x": b"\xff"}, "not UTF-8"),
        ({"x": circular()}, "deeper than the limit"),
        ({"x": ["x" * 1000] * (MAX_ROW_CHARS // 1000)}, "larger than the limit"),
    ],
)
def test_what_cannot_be_passed_is_refused(context, message):
    with pytest.raises(InputError, match=message):
        make_arguments("q", "o", context)
