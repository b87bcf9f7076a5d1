import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.propose.model import read_flags, read_reply

CODE = 'def check_a(query, output, context):\n    """A."""\n    return len(output)'
OTHER = CODE.replace("check_a", "check_b")


@pytest.mark.parametrize(
    "reply",
    [
        CODE,
        f"Here it is:\n\n{CODE}\n\nThis counts the characters. Don't forget!",
        f"Sure.\n```python\n{CODE}\n```\nDone.",
        f"Here is the code: ```python\n{CODE}\n```",
        f"```\n{CODE}\n```",
        f"~~~py\n{CODE}\n~~~",
        f"```python title=a.py\n{CODE}\n```",
        f"```python\n{CODE}",
        f"```python\n{CODE}```",
        f"```python\n{CODE}\n\nThat's all, folks.",
        f"```python\n{CODE}\n\n\ndef check_cut(query, output, context):\n    return (1 +",
        "1. First:\n" + textwrap.indent(f"```python\n{CODE}\n```", "   "),
        "Like so:\n\n" + textwrap.indent(CODE, "    ") + "\n\nIt's short.",
        f"```python\n{CODE}\n```".replace("\n", "\r\n"),
        f"<think>\n```python\n{OTHER}\n```\n</think>\n```python\n{CODE}\n```",
        f"Perhaps\n```python\n{OTHER}\n```\n</think>\n```python\n{CODE}\n```",
        f'```json\n{{"a": 1}}\n```\n```python\n{CODE}\n```\n```text\nok\n```',
        f"```python\n{CODE}\n\nx = check_a('q', 'o', {{}})\nprint(x)\nassert x\n```",
        f"```python\n{CODE}\n```\nUse it so:\n```python\nprint(check_a('q', 'o', {{}}))\n```",
    ],
)
def test_code_is_found_however_it_is_sent(reply):
    assert read_reply(reply) == [CODE + "\n"]


@pytest.mark.parametrize("close", ["```\n", ""])
def test_each_block_is_a_file(close):
    reply = f"```python\n{CODE}\n{close}Or, if you'd rather:\n```python\n{OTHER}\n```"
    assert read_reply(reply) == [CODE + "\n", OTHER + "\n"]


@pytest.mark.parametrize(
    "line",
    [
        'FENCE = """\n```\n"""',
        'FENCE = "```json"',
        'THINKING = "<think>"',
        'END = "</think>"',
    ],
)
def test_markers_inside_the_code_are_code(line):
    assert read_reply(f"```python\n{line}\n{CODE}\n```") == [f"{line}\n{CODE}\n"]


def test_a_file_that_does_not_parse_is_kept_for_repair():
    assert read_reply(f"```python\n{CODE} +\n```") == [CODE + " +\n"]


@pytest.mark.parametrize("reply", ["", "I cannot help.", f"<think>\n{CODE}", "```\nx = 1\n```"])
def test_a_reply_without_a_check_gives_no_file(reply):
    assert read_reply(reply) == []


def test_forgotten_imports_helpers_and_prefixes_are_supplied():
    earlier = f"LIMIT = 2\ndef short(text):\n    return len(text) < LIMIT\n{OTHER}"
    reply = (
        "```python\ndef digits(text):\n    return re.findall('[0-9]+', text)\n```\n"
        "```python\ndef verify(query, output, context):\n    return short(digits(output))\n```"
    )
    (source,) = read_reply(reply, [earlier])
    names = {}
    exec(source, names)
    assert [names["check_verify"]("", text, {}) for text in ("1", "1 2")] == [True, False]
    assert "check_b" not in names


PIECES = [
    "```",
    "```python",
    "~~~",
    "\n",
    "    ",
    CODE,
    "<think>",
    "</think>",
    '"""',
    "\0",
    "\ud800",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=20))
def test_any_reply_gives_only_files_with_checks(pieces):
    for source in read_reply("".join(pieces)):
        assert b"def check_" in source.encode()


@pytest.mark.parametrize(
    ("line", "flags"),
    [
        ("WRONG LABEL row 12: it is 7.", {12: "it is 7."}),
        ("- **WRONG LABEL** Row 12 - it is 7.", {12: "it is 7."}),
        ('`WRONG LABEL row 12: "7" is right`', {12: '"7" is right'}),
        ("Wrong label: 12\r\nWRONG LABEL row 3: why", {12: "", 3: "why"}),
        ("I see no wrong label in 12 rows.", {}),
        ("Wrong labels: 0 that I can see.", {}),
        ("<think>\nWRONG LABEL row 12: or is it?\n</think>", {}),
    ],
)
def test_flagged_labels_are_read(line, flags):
    assert read_flags(f"My thinking.\n{line}\nMore.") == flags
