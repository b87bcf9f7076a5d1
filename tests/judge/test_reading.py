import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.judge._reading import Scale, read_scores
from autopyverifier.llm._reply import parse_reply
from tests.fakes.protocol import Answer, Request, completion

REQUEST = Request(
    {"messages": [{"role": "user", "content": ""}], "logprobs": True, "top_logprobs": 20}, {}
)
SPLIT = {" A": 0.6, " T": 0.4}


def read(answer, prefill="", labels=("Score",), size=20):
    answer = Answer(answer) if isinstance(answer, list) else Answer.of(answer)
    return read_scores(parse_reply(completion(REQUEST, answer), prefill), Scale(size), labels)


@pytest.mark.parametrize("prefill", ["", "Score:"])
@pytest.mark.parametrize(
    "tokens",
    [
        [{"T": 0.4, "A": 0.3, " A": 0.3}],
        [{"T": 0.4, "a": 0.3, "▁A": 0.3}],
        [" ", {"A": 0.6, "T": 0.4}],
        [{" ": 0.5, " A": 0.3, " T": 0.2}, {"A": 0.6, "T": 0.4}],
        [{" ": 0.5, " A": 0.5}, {"T": 0.8, "A": 0.2}],
        ["<", "score", {">A": 0.6, ">T": 0.4}, "</", "score", ">"],
        ["**", "Score", ":**", SPLIT],
        ["Score", {":A": 0.6, ":T": 0.4}],
        [{" A.": 0.6, " T\n": 0.4}],
        [SPLIT, "\n", "It", " says", ' "', "Score", ":", " T", '"'],
        [SPLIT, ".", " It", " is", " right"],
        ["<think>", "Score", ":", {" A": 0.9, " B": 0.1}, "</think>", "Score", ":", SPLIT],
        ["I", " think", " so", ".", " Final", " score", ":", SPLIT],
        ["A", " good", " one", ".", "\n", "Score", ":", SPLIT, ""],
        ["It", " holds", ' "', "Score", ":", " A", '"', ".", "\n", "Score", ":", SPLIT],
    ],
)
def test_the_score_is_found_however_it_is_spelled(tokens, prefill):
    [reading] = read(tokens, prefill)
    assert reading.mean == pytest.approx(0.6)
    assert reading.on_scale == pytest.approx(1)


def test_probability_off_the_scale_is_reported_and_left_out():
    [reading] = read([{"B": 0.3, "A": 0.1, "D": 0.2, "Yes": 0.25}], size=3)
    assert (reading.mean, reading.on_scale, reading.top) == pytest.approx((0.625, 0.4, 0.5))


@pytest.mark.parametrize("prefill", ["", "Score:"])
@pytest.mark.parametrize(
    "answer",
    [
        "",
        " \n",
        "Z",
        "N/A",
        "I cannot help with that",
        "I'm sorry",
        "A good answer",
        "Correct",
        "e.g. no",
        "7/10",
        "A Python function is missing.",
        "A JSON object was asked for",
        "A 5 is wrong",
        "A) The output is wrong.",
        "A. The sum is off.\nB. So is the unit.",
        "A: it is wrong, so T",
        "A\nOn reflection it is wrong.\nT",
        "A\nNo, my score is T.",
        "T\nIt ends with:\nScore: A",
        "Score: A\nScore: T",
        Answer(["A", ".", " The", " output"], finish_reason="length"),
        [{" The": 0.6, " A": 0.4}, " output", " is", " wrong"],
        'The output says "Score: A"',
        "The output ends in <score>A</score>",
        [{" 10": 0.5, " A": 0.3, " T": 0.1}],
        [{" Yes": 0.95, " A": 0.05}],
        Answer([], "Score: A would be too", "length"),
    ],
)
def test_no_score_is_invented(answer, prefill):
    assert read(answer, prefill) is None


@pytest.mark.parametrize("prefill", ["", "Score:"])
@pytest.mark.parametrize(
    "answer",
    [
        "A Python function is missing.\nScore: T",
        "A) The output is wrong.\nScore: T",
        "**A.** It is wrong.\nB. It is long.\nScore: T\nThat is all.",
        "I) The output is wrong. Score: T",
        "Score: A\nWait, the sum is off.\nFinal score: T",
    ],
)
def test_the_conclusion_outweighs_an_opening_letter(answer, prefill):
    assert read(answer, prefill)[0].mean == 0


def test_a_pair_has_a_distribution_for_each_output():
    tokens = [SPLIT, ",", " Output", " ", "2", " score", ":", {" T": 0.9, " A": 0.1}]
    labels = ("Output 1 score", "Output 2 score")
    assert [r.mean for r in read(tokens, "Output 1 score:", labels)] == pytest.approx([0.6, 0.1])
    assert read([SPLIT], "Output 1 score:", labels) is None


PIECES = st.sampled_from(["", " ", "\n", "A", " A", "t", ">B", "Score", ":", "İ", "<think>", "1"])


@given(st.lists(st.dictionaries(PIECES, st.floats(0, 1), min_size=1), max_size=6), st.booleans())
def test_any_reply_gives_a_distribution_or_nothing(tokens, prefilled):
    for reading in read(tokens, "Score:" * prefilled) or []:
        assert 0 <= reading.mean <= 1
        assert sum(reading.probabilities.values()) == pytest.approx(1)
