import pytest

from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, read_labelled, read_rows


def choose(names, learned=None, **flags):
    record = dict.fromkeys(names.split(), "1")
    return read_labelled([record], Columns(**flags), learned=learned).columns


@pytest.mark.parametrize(
    ("names", "flags", "expected"),
    [
        (
            "Prompt COMPLETION isCorrect Ground-Truth",
            {},
            "Prompt COMPLETION isCorrect Ground-Truth",
        ),
        ("question response correct answer", {}, "question response correct answer"),
        ("question answer correct gold", {}, "question answer correct gold"),
        ("question answer correct", {"output": "Answer"}, "question answer correct None"),
        ("prompt query response output objective", {}, "query output objective None"),
        ("input prompt output label", {"context": ("input",)}, "prompt output label None"),
        ("input target label", {"output": "target"}, "input target label None"),
    ],
)
def test_usual_names(names, flags, expected):
    found = choose(names, **flags)
    assert f"{found.query} {found.output} {found.label} {found.reference}" == expected


@pytest.mark.parametrize(
    ("names", "flags", "message"),
    [
        ("question answer label", {}, "no output column.*'answer'.* --output-column"),
        ("response completion label", {}, "'response', 'completion'.*--output-column"),
        ("output label correct", {}, "--label-column"),
        ("text label", {}, "no output column.*'text', 'label'.*--output-column"),
        ("output grade", {}, "no label column.*--label-column"),
        ("output label", {"group": "topic"}, "no column 'topic'.*--group-column"),
        ("output label", {"context": ("doc",)}, "no column 'doc'.*--context"),
        ("output label", {"context": ("Label",)}, "checks must never see"),
        ("a label", {"output": "a", "reference": "a"}, "cannot be both"),
    ],
)
def test_doubt_asks_for_the_flag(names, flags, message):
    with pytest.raises(InputError, match=message):
        choose(names, **flags)


def test_flags_come_before_learned_columns_and_those_before_usual_names():
    learned = Columns(query="gone", output="b", label="label")
    assert choose("prompt output b c label", learned) == Columns("prompt", "b", "label")
    assert choose("prompt output b c label", learned, output="c").output == "c"


def test_checks_see_only_what_is_named():
    record = {"output": "o", "label": 1, "model": "m", "DOC": "d", "metadata": {"k": 1, "n": None}}
    [row] = read_rows([record], learned=Columns(context=("doc",)))
    assert (row.context, row.label, row.record["model"]) == ({"k": 1, "doc": "d"}, None, "m")


def test_metadata_must_be_an_object_with_keys_of_its_own():
    with pytest.raises(InputError, match=r"row 1: .*'reference' has two sources"):
        list(read_rows([{"output": "o", "gold": "a", "metadata": {"reference": "b"}}]))
    with pytest.raises(InputError, match=r"row 1: .*must hold a JSON object"):
        list(read_rows([{"output": "o", "metadata": "note"}]))
    [row] = read_rows([{"output": "o", "metadata": "note"}], Columns(context=("metadata",)))
    assert row.context == {"metadata": "note"}


def test_two_sources_for_one_key_must_agree():
    asked = Columns(reference="gold", context=("reference",))
    [row] = read_rows([{"output": "o", "gold": "a", "reference": "a"}], asked)
    assert row.context == {"reference": "a"}
    with pytest.raises(InputError, match="two sources"):
        list(read_rows([{"output": "o", "gold": "a", "reference": "b"}], asked))


def test_the_choice_and_what_is_missing_are_reported():
    notes = []
    learned = Columns(output="output", reference="gold", context=("doc",))
    read_rows([{"Response": "o", "model": "m"}], learned=learned, notify=notes.append)
    assert notes[0] == "Columns of the data: output=Response (not used: model)"
    assert "no query column" in notes[1]
    assert "reference column 'gold'" in notes[3]
    assert "context from 'doc'" in notes[2]
