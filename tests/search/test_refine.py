"""The model's loop by itself, answered through files, with simple fakes of the audit's probes."""

import json
import re

import pytest

from autopyverifier.propose import Proposal
from autopyverifier.propose.model import (
    Background,
    Exchanges,
    ReplyNeeded,
    SearchSettings,
    Split,
    read_open_rows,
)
from autopyverifier.rows import Row
from autopyverifier.search import Pool, compose
from autopyverifier.search.refine import Probes, refine
from autopyverifier_sandbox import Sandbox

SPLIT = Split(1 / 3)
COUNT = 120
HALVES = SPLIT.halves([Row("", "", label=n % 2, group=str(n)) for n in range(COUNT)], 0)
OPEN_GOOD = [n for n in range(1, COUNT, 2) if HALVES[n]]
OPEN_BAD = [n for n in range(0, COUNT, 2) if HALVES[n]]
HIDDEN_GOOD = [n for n in range(1, COUNT, 2) if not HALVES[n]]


def rows_with(outputs):
    """Odd rows are good, and say "yes" unless they are among the `outputs`."""
    return [
        Row(f"query-{n:04}", outputs.get(n, "yes" if n % 2 else "no"), {}, n % 2, n, str(n), str(n))
        for n in range(COUNT)
    ]


def check(name, value):
    return f"def check_{name}(query, output, context):\n    return {value}\n"


YES = check("yes", 'output == "yes"')
PROBES = Probes(
    holes=lambda pool, rule: [f"{c.name} is leaky" for c in rule.checks if "leaky" in c.name],
    slow=lambda pool, checks: {c: "on a long output" for c in checks if "slow" in c.name},
    drop_unstable=lambda pool, rule: False,
)


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def search(sandbox, tmp_path):
    class Search:
        """Gives the replies in turn. `prompt` is then the one that waits, if the search goes on."""

        def __init__(self, rows, *replies, budget=5, given=()):
            self.said = []
            settings = SearchSettings(ask=True, budget=budget)
            for reply in (None, *replies):
                if reply:
                    (tmp_path / "reply.md").write_text(reply)
                self.pool = Pool(rows, sandbox, 0)
                self.pool.add(given)
                journal = Exchanges(tmp_path, "data", SPLIT, False, self.said.append)
                arguments = Background("", rows, 3), settings, journal, PROBES, self.said.append
                try:
                    self.prompt, self.result = None, refine(self.pool, *arguments)
                except ReplyNeeded:
                    self.prompt = (tmp_path / "prompt.md").read_text()

        @property
        def checks(self):
            return [check.name for check in compose(self.pool, 3)[0].rule.checks]

    return Search


def test_a_fix_for_a_case_that_no_hidden_row_has_is_kept(search):
    rows = rows_with(dict.fromkeys(OPEN_GOOD[:2], "yep"))
    done = search(rows, YES, check("wider", 'output in ("yes", "yep")'))
    assert (done.result.card["search"]["stopped"], done.checks) == (
        "perfect score",
        ["check_wider"],
    )


@pytest.mark.parametrize(
    ("count", "more"),
    [
        (2, f"query in ('query-{OPEN_GOOD[0]:04}', 'query-{OPEN_GOOD[1]:04}')"),
        (6, f"int(query[6:]) in {OPEN_GOOD[:6]}"),
        (2, f"output == 'yep' or int(query[6:]) == {OPEN_BAD[0]}"),
    ],
    ids=["it quotes the rows", "it mends too many open rows alone", "it breaks a row"],
)
def test_what_only_looks_like_a_fix_is_not_kept(search, count, more):
    rows = rows_with(dict.fromkeys(OPEN_GOOD[:count], "yep"))
    done = search(rows, YES, check("wider", f'output == "yes" or {more}'), budget=1)
    assert done.checks == ["check_yes"]


def test_a_fix_that_only_closes_a_hole_is_kept(search):
    rows = rows_with({OPEN_GOOD[0]: "yep"})
    leaky = check("leaky", '"yes" in output')
    tight = check("tight", 'output.strip().lower().split() == ["yes"]')
    assert "check_leaky is leaky" in search(rows, leaky, budget=1).prompt
    assert search(rows, tight, budget=1).checks == ["check_tight"]


def test_with_no_error_left_to_show_it_stops_asking(search):
    done = search(rows_with({HIDDEN_GOOD[0]: "yep"}), YES)
    assert (done.result.card["search"]["stopped"], done.result.card["search"]["steps"]) == (
        "no errors to show",
        0,
    )


@pytest.mark.parametrize(
    ("origin", "stand_ins", "replies", "asks"),
    [
        ("file", [], [], False),
        ("built-in", [], [], True),
        ("built-in", [], ["NO CHANGE"], False),
        ("built-in", ["check_yes"], ["NO CHANGE"], True),
    ],
)
def test_when_a_perfect_start_ends_the_search(search, origin, stand_ins, replies, asks):
    given = Proposal("given", YES, origin, stand_ins=frozenset(stand_ins))
    assert bool(search(rows_with({}), *replies, given=[given]).prompt) == asks


def test_a_flagged_label_is_recorded_and_not_shown_again(search):
    first, second, hidden = *OPEN_GOOD[:2], HIDDEN_GOOD[0]
    rows = rows_with({first: "no", second: "no", hidden: "no"})
    flags = "".join(f"WRONG LABEL row {n}: it says no.\n" for n in (first, hidden, 9999))
    prompt = search(rows, flags + YES).prompt
    assert f"### Row {second}:" in prompt and f"### Row {first}:" not in prompt
    done = search(rows, f"WRONG LABEL row {second}: so does this.")
    assert done.result.card["flagged"] == {str(first): "it says no.", str(second): "so does this."}
    assert done.result.card["search"]["stopped"] == "no errors to show"


def test_slowness_is_reported_at_once_and_the_repair_wins(search):
    waiting = search(rows_with({}), check("slow", 'output == "yes"'))
    assert "00-seed-a.py needs repair\n```text\ncheck_slow is too slow" in waiting.prompt
    assert "check_slow of 00-seed-a.py is too slow: on a long output." in waiting.said
    assert search(rows_with({}), check("quick", 'output.strip() == "yes"')).checks == [
        "check_quick"
    ]


def test_a_slow_check_that_was_never_mended_is_left_for_hardening_to_weigh(search):
    done = search(rows_with({}), check("slow", 'output == "yes"'), budget=0)
    assert done.checks == ["check_slow"]


def test_the_rows_that_a_file_broke_come_first(search):
    left, broke = OPEN_GOOD[0], OPEN_GOOD[5:7]
    rows = rows_with({left: "yep"} | dict.fromkeys([*broke, *HIDDEN_GOOD[:5]], "yes!"))
    prompt = search(rows, check("starts", 'output.startswith("yes")'), YES).prompt
    shown = [int(number) for number in re.findall(r"### Row (\d+)", prompt)]
    assert sorted(shown[:2]) == broke and left in shown
    assert prompt.count("01-refiner-a.py alone: WRONGLY failed") == 3
    assert YES.strip() in prompt
    assert "on the 60 open rows (false passes: 0, false fails: 3)" in prompt
    assert "check_yes (1 lines): False: 3 good, 30 bad; True: 27 good, 0 bad" in prompt


def test_the_first_rows_have_both_labels_and_a_rare_kind_and_later_ones_are_fresh(search):
    rare = OPEN_BAD[-1]
    rows = rows_with({OPEN_GOOD[0]: "yep", rare: "no " * 200})
    first = [int(number) for number in re.findall(r"### Row (\d+)", search(rows).prompt)]
    assert rare in first[:4] and sum(number % 2 for number in first) == len(first) / 2
    second = {int(number) for number in re.findall(r"### Row (\d+)", search(rows, YES).prompt)}
    assert second & set(first) == {OPEN_GOOD[0]}


def test_a_draft_runs_on_the_open_rows_and_no_others(search, cli, tmp_path):
    rows = rows_with({OPEN_GOOD[0]: "yep", HIDDEN_GOOD[0]: "secret"})
    assert f"autopyverifier try {tmp_path} DRAFT.py" in search(rows).prompt
    assert sorted(read_open_rows(tmp_path)) == sorted(OPEN_GOOD + OPEN_BAD)
    journal = (tmp_path / "search/replies/00-seed.json").read_text()
    (tmp_path / "draft.py").write_text(YES)
    result = cli("try", tmp_path, tmp_path / "draft.py")
    assert f"It is wrong on rows {OPEN_GOOD[0]}." in result.out
    assert "yep" in result.out and "secret" not in result.out
    assert json.loads(journal) == json.loads((tmp_path / "search/replies/00-seed.json").read_text())
    search(rows, YES, budget=0)
    assert "No prompt is waiting" in cli("try", tmp_path, tmp_path / "draft.py").err
