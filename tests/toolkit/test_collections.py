import pytest

from autopyverifier.toolkit import (
    fills_in,
    grid_in,
    groups_in,
    is_drawn_from,
    items_in,
    listed_numbers,
    same_groups,
    same_multiset,
    same_sequence,
    same_set,
)


@pytest.mark.parametrize(
    "written",
    ["ant, C++ and -2", "1. Ant\n2. c++\n3. -2.0", ["ant", "C++", -2], "ant → C++ → −2.", "ant、C++、-2"],
)  # fmt: skip
def test_a_list_is_read_however_it_is_laid_out(written):
    assert items_in(written) == ["ant", "c++", "-2"]


def test_signs_that_carry_meaning_are_items():
    assert items_in("1/2") != items_in("1, 2")
    assert items_in("] ) }") == ["]", ")", "}"]
    assert items_in("नमस्ते दुनिया") == ["नमस्ते", "दुनिया"]


def test_separators_never_group_digits():
    assert listed_numbers("100 200,300, -4.5 and 6-7") == [100, 200, 300, -4.5, 6, 7]


@pytest.mark.parametrize(
    "written",
    ["1 0\n0 1", [[1, 0], [0, 1]], "From\n5 5\n5 5\nwe reach this:\n```\n10\n01\n```", "| 1 | 0 |\n| 0 | 1 |"],
)  # fmt: skip
def test_the_last_grid_is_read_however_it_is_laid_out(written):
    assert grid_in(written) == [["1", "0"], ["0", "1"]]


def test_prose_and_flat_lists_are_neither_grids_nor_groups():
    assert grid_in("Here it is\nThere it was") is None
    assert groups_in("[1, 2]") is None and groups_in("f(1) then g(2)") is None


def test_each_comparison_is_as_strict_as_its_name():
    tests = [same_sequence, same_multiset, same_set, is_drawn_from]
    found = {
        given: [test(given, "aab") for test in tests] for given in ("aab", "aba", "abb", "a", "")
    }
    assert found == {
        "aab": [True, True, True, True],
        "aba": [False, True, True, True],
        "abb": [False, False, True, False],
        "a": [False, False, False, True],
        "": [False, False, False, False],
    }
    assert same_groups(groups_in("[[b, a], [c]]"), groups_in([["c"], ["a", "b"]]))
    assert not same_groups(groups_in("[[a], [b, c]]"), groups_in([["c"], ["a", "b"]]))


def test_a_grid_must_keep_the_givens_and_fill_the_blanks():
    puzzle = grid_in("1 .\n. 1")
    grids = ["1 2\n2 1", "2 1\n1 2", "1 .\n2 1", "1 2 3\n2 1 3"]
    assert [fills_in(grid_in(grid), puzzle) for grid in grids] == [True, False, False, False]
