import json
import re
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.toolkit import (
    _notation,
    close_answer,
    committed_value,
    operation_count,
    reply_of,
    same_answer,
)
from autopyverifier.toolkit._notation import plain_maths, split_items

SAME = r"""
0.375 | \dfrac38
1 2, 3 | 3, 1 2
\frac1{2} | 1/2
\frac{1}2 | .5
2\frac{1}{2} | 2.5
2 1/2 | \frac52
\frac{1}{\sqrt2} | \frac{\sqrt{2}}{2}
2√3 | \sqrt{12}
π/2 | \frac12 \pi
12{,}500 | 12500
\$1,234.50 | 1234.5
3,\!110,\!400 | 3110400
1.2 \times 10^{3} | 1200
2.5 million | 2500000
007 | 7
2^{100} | 4^{50}
0.3333 | \frac13
1.414 | \sqrt2
62.5\% | 0.625
17.5% | 17.5
30^\circ | 30
30^{\circ} | \frac{\pi}{6}
h = 14 \text{ cm} | 14
166 \, \text{cm}^2 | 166
1.5 km | 1500 \text{ m}
2 hours | 120 minutes
1011_2 | 1011
6, -1 | -1, 6
\{1, 2\} | 2 \text{ and } 1
{1, 2} | \{2,1\}
x = 1 \text{ or } x = 3 | 1, 3
1 \pm \sqrt{2} | 1-\sqrt2, 1+\sqrt2
(1, 2), (3, 4) | (3,4),(1,2)
\left( \frac12, 3 \right) | (0.5,3)
x = 1, y = 2 | (1, 2)
(x, y) = (1, 2) | (1, 2)
k < -5 | (-\infty, -5)
1 < x \le 2 | x \in (1, 2]
x \geq 3 | 3 <= x
x < 0 \text{ or } x > 1 | (1, \infty) \cup (-\infty, 0)
\begin{pmatrix} 1/2 & 0 \\ 0 & 1 \end{pmatrix} | \begin{bmatrix} 0.5 & 0 \\ 0 & 1 \end{bmatrix}
\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix} | [[1, 2], [3, 4]]
\begin{pmatrix} 1 \\ 2 \end{pmatrix} | (1, 2)
\text{(C)} | C
\text{East} | east
\text{Yes} | true
(x+1)^2 | x^2 + 2x + 1
2RC+R | R + 2CR
2xy | 2yx
\sin^2 x + \cos^2 x | 1
\sin 2x | 2 \sin x \cos x
\frac{d!}{(d-k)! k!} | \binom{d}{k}
a_{1} + a_2 | a_2 + a_1
y = 2x + 1 | 4x - 2y + 2 = 0
f(x) = x + 22 | 22 + x
2 + 7i | 7i + 2
e^{i\pi} | -1
\log_{10} 100 | 2
\sin \pi | 0
cbrt(12) | \sqrt[3]{12}
∜7 | \sqrt[4]{7}
2½ | 2.5
\mathbb{R} | (-\infty,\infty)
\mathbb{R} \setminus \{3\} | (-\infty,3) \cup (3,\infty)
"56" | 56
{1 \over 3} | \frac{1}{3}
{n \choose 2} | \binom{n}{2}
3 over 4 | 0.75
minus 5 | -5
\emptyset | \text{no solution}
1.0E+01 | 10
1e16 | 10000000000000000
"""
DIFFERENT = r"""
120 | 12
4 | -4
negative 8 | 8
0.33 | \frac13
0.001 | \frac{1}{900}
3.1416 | 3.14159
0.123456789012341 | 0.123456789012342
1 | 1.0E+01
10000000000000001 | 1e16
2^{100} + 1 | 2^{100}
10^{20} + 1 | \frac{10^{21}}{10}
2^{-60} | 2^{-61}
10^{-20} | 0
5 cm | 5 m
5 \text{ thousand} | 5
\$1.25 million | \$1.25
50\% | 0.5\%
2\pi | 2
5 | 3, 5
3 \text{ or } 4 \text{ or } 5 | 5
(7, 2) | (2, 7)
7, 2 | (2, 7)
(1, 2) | [1, 2]
\{1,4\} | (1,4)
(1, 2, 3) | (1, 2)
x < 3 | x \le 3
x > 3 | x < 3
\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix} | \begin{pmatrix} 1 & 3 \\ 2 & 4 \end{pmatrix}
A | B
\text{No solutions} | 2, 3
2^k | 2^{k-n}
(1, 2) | (1, 2), (3, 4)
yes | no
\sqrt{x^2} | x
2^n + 1 | 2^n
\lfloor n/2 \rfloor | n/2
\infty | -\infty
\infty | 5
"""
UNREAD = r"""
1 2 | 12
43_8 | 43_5
43₈ | 438
7 \text{ p.m.} | 7 \text{ a.m.}
12 \text{ cm}^2 | 12 \text{ m}^2
2.5 \text{ mA} | 2.5 \text{ A}
€5 | £5
5 kg | 5 km
5 \text{ apples or more} | 5
5 \text{ is wrong} | 5
5 factorial | 5
2x | 2
2 xy | 2
2,3,3 | 2,2,3
9:16 | 16:9
x \ne 3 | 3
x = 1, y = 2 | x = 2, y = 1
x > 1 \text{ and } x < 3 | (1, 3)
x + y = 0 | x - y = 0
3 | x + y = 3
east | seat
AB | BA
IV | VI
am | ma
B A | AB
no | on
a + c | 2b
1/0 | 2/0
5^{5^{5^{5^{5}}}} | 25
\sum_{k=1}^3 k | 6
\gcd(4, 6) | 2
\overline{z} | z
\mathbb{Z} | Z
\begin{vmatrix} 1 & 2 \\ 3 & 4 \end{vmatrix} | -2
5m | 5
x > 1 \text{ and } x < 0 | x > 1 \text{ or } x < 0
0.334 | \frac13
XIV | 14
\log 1000 | 3
1/2x | \frac{1}{2x}
1.000 | 1000
[0,1) \cup [1,2] | [0,2]
2^k | 2^n
"""


def pairs(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


@pytest.mark.parametrize(("one", "other"), pairs(SAME))
def test_equivalent_answers_match_either_way_round(one, other):
    assert same_answer(one, other)
    assert same_answer(other, one)


@pytest.mark.parametrize(("answer", "expected"), pairs(DIFFERENT))
def test_different_answers_do_not(answer, expected):
    assert same_answer(answer, expected) is False


@pytest.mark.parametrize(("answer", "expected"), pairs(UNREAD))
def test_what_is_not_wholly_read_cannot_be_told_unless_spelt_alike(answer, expected):
    assert same_answer(answer, expected) is None
    assert same_answer(answer, answer)


def test_the_expected_answer_may_be_any_json_value():
    assert same_answer("1/2", 0.5)
    assert same_answer("0.00001", 1e-5)
    assert same_answer("yes", True)
    assert same_answer("4", ["3", 4])
    assert not any(same_answer("4", other) for other in (None, [], {}, "", [None], {"a": 4}))
    assert not same_answer("", "") and not same_answer(None, "None")


TOKENS = r"1 0 2.5 9999 x i e + - * / ^ ! ( ) { } [ ] | , = < ± % ° _ \frac \sqrt \binom \log"
TOKENS += r" \sin \infty \lfloor \rfloor \{ \} \text{ cm \begin{a} \end & \\ ² ٣ 1e999"
MATHS = st.lists(st.sampled_from(TOKENS.split()), max_size=12).map(" ".join)


@given(MATHS | st.text(), MATHS)
def test_any_two_texts_can_be_compared(answer, expected):
    assert same_answer(answer, expected) in (True, False, None)
    assert same_answer(expected, expected) is bool(expected)


@pytest.mark.shared
def test_the_published_cases(shared):
    for line in (shared / "cases" / "math_answers.jsonl").read_text().splitlines():
        case = json.loads(line)
        answer = committed_value(reply_of(case["output"]))
        assert bool(same_answer(answer, case["reference"])) == case["label"], case


@pytest.mark.parametrize(
    ("output", "reference", "is_right"),
    [
        (r"\boxed{2} \boxed{\begin{pmatrix} 2 \\ 1 \end{pmatrix}}", "(2, 1)", False),
        (r"\boxed{\begin{pmatrix} 2 \\ 1 \end{pmatrix}} \boxed{7}", "(2, 1)", False),
        (r"\boxed{v = \begin{pmatrix} 2 \\ 1 \end{pmatrix}}", "(2, 1)", True),
    ],
)
def test_guesses_beside_the_answer_void_it(output, reference, is_right):
    assert bool(same_answer(committed_value(output), reference)) == is_right


@pytest.mark.parametrize(
    ("count", "formulas"),
    [
        (0, ["", "-391 km/h", "14 \\text{ cm}^2", "45^\\circ", "(3, -4)", "2\\pi", "\\$4.00"]),
        (0, ["300 million", "12 (twelve)", "5 apples!", "well-known", "3-digit", "1,000"]),
        (1, ["17*23", "10 - 3", "0.5", "1/2", "\\dfrac12", "2^{10}", "5!", "sqrt(4)", "3(4)"]),
        (3, ["32^2 - 18^2", "\\frac{\\sqrt{72}}{\\sqrt{10}}"]),
    ],
)
def test_operations_are_counted_but_not_signs_units_or_words(count, formulas):
    assert {text: operation_count(text) for text in formulas} == dict.fromkeys(formulas, count)


@pytest.mark.parametrize(
    ("answer", "expected", "is_same"),
    [
        ("5 goats and 7 ducks", "7 ducks, 5 goats", True),
        ("7 goats and 5 ducks", "5 goats, 7 ducks", None),
        ("y = 7, x = 5", "(5, 7)", True),
        ("Minimum: 1, Maximum: 3", "maximum = 1, minimum = 3", None),
        ("(2, 3)", r"\{x \mid 2 < x < 3\}", True),
        (r"\frac58", "5:8", True),
        ("1.36", r"\frac{1 + \sqrt{97}}{8} \approx 1.36", True),
        (r"7 = 1.36", "7", False),
        ("f(n) = 2n", "f(z) = z + z", None),
        ("2^{-1200}", r"\frac{1}{2^{1200}}", True),
        (r"\frac{1}{500!}", r"\frac{1}{502!}", False),
        ("(b) 2, 3 and 5", "(b)", True),
        ("(a), (b)", "(b)", None),
        ("1,2", "1.2", True),
        ("1, 2", "1.2", False),
        ("150 cents", "1.5 dollars", True),
        ("5 apples or less", "5", None),
        ("5 at least", "5", None),
        ("5 percent", "0.05", True),
    ],
)
def test_named_parts_and_other_ways_to_write_a_value(answer, expected, is_same):
    assert same_answer(answer, expected) is is_same


@pytest.mark.parametrize(
    ("answer", "expected", "is_close"),
    [
        ("$3,448", "3448.1", True),
        ("3.71 m/s^2", "3.7", True),
        ("9.98 x 10^-25", "1e-24", True),
        ("14.1%", "0.14136", True),
        ("$5.2 million", "5.2", True),
        ("$5.2 million", "5200000", True),
        ("$5.2 million", "5.2 billion", False),
        ("$5.2B", "5.2 billion", True),
        ("[1.414, 3.14]", "[1.41421, 3.14159]", True),
        ("[3.14, 1.414]", "[1.41421, 3.14159]", False),
        ("1001", "1000", False),
        ("3.8", "3.7", False),
        ("-3.7", "3.7", False),
        ("0.1", "0.14", False),
        ("3.69; 3.7; 3.71", "3.7", False),
    ],
)
def test_a_measurement_may_be_rounded_or_a_little_off(answer, expected, is_close):
    assert close_answer(answer, expected, tolerance=0.01) is is_close


@given(
    st.lists(st.sampled_from([*"12(){},.-^ x=a$", "345", "10", r"\frac{", " "]), max_size=9).map(
        "".join
    )
)
def test_the_short_cut_for_plain_answers_changes_nothing(text):
    def items():
        plain_maths.cache_clear()
        return [item.split() for item in split_items(plain_maths(text).replace("$", " "))]

    with mock.patch.object(_notation, "ALREADY_PLAIN", re.compile("(?!)")):
        in_full = items()
    assert items() == in_full
