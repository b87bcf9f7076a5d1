import gzip
import io
import json
import os
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, read_labelled, read_rows
from autopyverifier.rows._decode import CHUNK, read_lines
from autopyverifier.rows._json import read_json_document
from autopyverifier.rows._values import MAX_DEPTH, MAX_ROW_CHARS
from tests.rows.samples import STRUCTURED, TEXT, delimited, jsonl, values

FORMS = {
    "clean.jsonl": jsonl,
    "raw.jsonl": lambda r: "\ufeff\n" + jsonl(r, ensure_ascii=False).replace("\n", "\r\n \r\n"),
    "lines.json": jsonl,
    "array.json": json.dumps,
    "array.jsonl": lambda r: json.dumps(r, indent=2),
    "indented.jsonl": lambda r: jsonl(r, indent=2),
    "utf16.json": lambda r: json.dumps(r, ensure_ascii=False).encode("utf-16"),
    "two.jsonl.gz": lambda r: b"".join(gzip.compress(jsonl(x).encode()) for x in (r[:1], r[1:])),
    "no_suffix": jsonl,
    "clean.csv": delimited,
    "clean.tsv": lambda r: delimited(r, "\t"),
    "semicolons.csv": lambda r: "sep=;\n" + delimited(r, ";"),
    "bom.csv": lambda r: delimited(r, lineterminator="\r\n").encode("utf-8-sig"),
    "unicode.txt": lambda r: delimited(r, "\t").encode("utf-16"),
    "no_mark.csv": lambda r: delimited(r).encode("utf-16-be"),
    "windows.csv": lambda r: delimited(r).replace("\n", "\r\n").encode("cp1252"),
    "title.csv": lambda r: "[Draft] Graded, May\n,,,\n\n" + delimited(r, ";") + ";;;;;\n\n",
    "joined.csv": lambda r: delimited(r[:2]) + delimited(r[2:]),
    "noted.csv": lambda r: delimited([x | {"it's a note, or not": ""} for x in r], ";"),
    "upper.csv": lambda r: delimited(r).replace("query,output,label", "Prompt,RESPONSE,Is Correct"),
}


@pytest.mark.parametrize("records", [TEXT, STRUCTURED], ids=["text", "structured"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_rows(save, name, records):
    rows = read_labelled(save(name, FORMS[name](records))).rows
    assert values(rows) == values(read_labelled(records).rows)


def test_values_are_kept_exactly(save):
    rows = list(read_rows(save("d.csv", delimited(TEXT))))
    assert [row.arguments for row in rows[:4]] == [
        ("Interval?", '{"a":  1.0}', {"limit": 3, "reference": "[1, 2]"}),
        ("Café “x”; y, z", 'He said "hi",\n\ntwice', {"tone": "dry", "reference": "007"}),
        ("Price?", " 1.50\t", {"limit": 4, "tags": ["a", "b"], "reference": "1.50"}),
        ("Price?", "", {}),
    ]
    assert [row.where for row in rows[:3]] == ["d.csv:2", "d.csv:3", "d.csv:6 (spreadsheet row 4)"]


def test_odd_characters_are_text(save):
    line = '{"query": "a\u2028b\x85c\\ud800", "output": "\\udc00", "reference": NaN, "label": 1}\n'
    [row] = read_labelled(save("d.jsonl", line)).rows
    assert row.arguments == ("a\u2028b\x85c\ud800", "\udc00", {})


GOOD = '{"query": "é", "output": "o"}'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.jsonl", f'{GOOD}\n\n{{"query": \n{GOOD}\n', "d.jsonl:3: not valid JSON.*[Mm]end"),
        ("d.jsonl", '{"query": \n', "d.jsonl:1: not valid JSON"),
        ("d.jsonl", f"{GOOD}\n{GOOD} x\n", "d.jsonl:2: not valid JSON"),
        ("d.jsonl", f"{GOOD}\n[1]\n", "d.jsonl:2: a row must be a JSON object"),
        ("d.jsonl", f'{GOOD}\n{{"query": "q"}}\n', "d.jsonl:2: this row has no 'output'"),
        ("d.jsonl", f'{GOOD}\n{{"output": {"9" * 5000}}}\n', "d.jsonl:2: .*too many digits"),
        ("d.jsonl", f"{GOOD}\n".encode() * 6000 + GOOD.encode("cp1252"), "d.jsonl:6001: .*UTF-8"),
        ("d.json", f'[\n{GOOD},\n{{"a":\n oops}}]', "d.json:4: not valid JSON"),
        ("d.json", f"[\n{GOOD},\n{GOOD}", "d.json:3: .*cut short"),
        ("d.json", '{"query": {"0": "a", "1": "b"}, "output": {"0": "c", "1": "d"}}', "columns"),
        ("d.json", '{"query": ["a", "b"], "output": ["c", "d"]}', "whole columns"),
        ("d.csv", 'query,output\na,b\nc,"open\ne,f\n', "d.csv:3: the quotes"),
        ("d.csv", "query,output\na,b,c\n", "d.csv:2: this row has 3 cells"),
        ("d.csv", "query,output\na,b\nrest of b\n", "d.csv:3: this row has 1 cell,"),
        ("d.csv", "query,output,output\na,b,c\n", "two columns are named 'output'"),
        ("d.csv", b"\x00\x00\x00\x01\x02,\x03\n", "not text"),
        ("d.jsonl.gz", gzip.compress(GOOD.encode(), mtime=0)[:-6], "cut short"),
        ("d.parquet", b"PAR1 and no more", "cannot be read as Parquet"),
        ("d.xlsx", b"PK\x03\x04 and no more", "cannot be read as a spreadsheet"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_names_the_place(save, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_rows(save(name, content)))


def test_a_wrong_path_fails_at_once(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_rows(tmp_path / "none.jsonl")
    with pytest.raises(InputError, match="is a folder"):
        read_rows(tmp_path)


def test_guesses_about_a_file_are_reported(save):
    notes = []
    read_rows(save("d.csv", "Title\nquery,output\nCafé,b\n".encode("cp1252")), notify=notes.append)
    assert "Windows-1252" in notes[0]
    assert "header is on line 2" in notes[1]


@pytest.mark.parametrize("write", [jsonl, json.dumps, delimited])
def test_limits(save, write):
    def read(output, reference):
        return list(read_rows(save("d", write([{"output": output, "reference": reference}]))))

    def nested(depth):
        return json.loads("[" * depth + "]" * depth)

    [row] = read("line\n" * 400_000, nested(MAX_DEPTH))
    assert (len(row.output), row.context) == (2_000_000, {"reference": nested(MAX_DEPTH)})
    with pytest.raises(InputError, match=r"d:\d: .*deeper than the limit"):
        read("x", nested(MAX_DEPTH + 1))
    with pytest.raises(InputError, match=r"d:\d: .*larger than the limit"):
        read("x" * (MAX_ROW_CHARS + 1), "")


def test_nesting_past_the_parser_is_refused(save):
    with pytest.raises(InputError, match="deeper than the limit"):
        read_rows(save("d.jsonl", '{"output": ' + "[" * 200_000 + "\n"))


@pytest.mark.parametrize(
    "text", [GOOD + "\n", "id,query,output\n1,é,o\n", "question,output,x\né,o,1\n"]
)
def test_a_pipe_gives_its_first_row_while_still_open(monkeypatch, text):
    reader, writer = os.pipe()
    os.write(writer, text.encode())
    os.set_blocking(reader, False)  # A read that would wait ends the input instead.
    with os.fdopen(reader) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        rows = iter(read_rows("-"))
        row = next(rows)
        os.write(writer, text.splitlines(keepends=True)[-1].encode())
        os.close(writer)
        assert len(list(rows)) == 1
    assert (row.id, row.query, row.output) == (1, "é", "o")


def pieces(sequence, size):
    return [sequence[at : at + size] for at in range(0, len(sequence), size)]


JSON = st.recursive(
    st.none() | st.booleans() | st.floats(-1e30, 1e30) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(JSON, max_size=4), st.integers(1, 9), st.sampled_from([None, 1]))
def test_an_array_may_be_cut_anywhere(items, size, indent):
    records = [{"value": item} for item in items]
    read = read_json_document(pieces(json.dumps(records, indent=indent), size), "d")
    assert [record for _, record in read] == records


def decoded(data):
    return list(read_lines(io.BufferedReader(io.BytesIO(data)), "d", print))


@example("😀a", "utf-16")
@given(st.text("a😀é\r\n\u2028"), st.sampled_from(["utf-8", "utf-16", "utf-32"]))
def test_only_cr_and_lf_end_a_line(text, encoding):
    lines = decoded(text.encode(encoding))
    assert [line.encode() for line in lines] == text.encode().splitlines(keepends=True)


@example("\x1b[0m\x01\x02\x08\x08\x08é")
@example("\0é")
@example("<meta charset='cp1251'>é")
@given(st.text(st.characters(codec="utf-8")))
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert "".join(decoded(f"query{text}".encode())) == f"query{text}"


@pytest.mark.parametrize("before", range(4))
@pytest.mark.parametrize("letter", "é語😀")
def test_a_sample_may_cut_a_character(letter, before):
    text = "a" * (CHUNK - before) + letter + "a" * (CHUNK - 5) + letter * 2
    assert decoded(text.encode()) == [text]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Ответ: Москва, столица России"),
        ("gbk", "答案是北京，中国的首都"),
        ("shift_jis", "答えは東京です。日本の首都です"),
        ("cp1250", "Odpowiedź to Łódź, proszę pana"),
        ("cp1252", "It’s 25 °C in São Paulo"),
    ],
)
def test_a_code_page_is_detected_among_english_rows(save, encoding, text):
    content = "query\toutput\n" + "The capital?\tIt is Rome.\n" * 300 + f"q\t{text}\n"
    assert list(read_rows(save("d.tsv", content.encode(encoding))))[-1].output == text


@pytest.mark.parametrize(
    ("encoding", "answer"),
    [("cp1251", "Ответ:"), ("gbk", "答案是"), ("shift_jis", "答えは次の通りです")],
)
def test_a_code_page_is_detected_in_rows_that_differ_only_in_numbers(save, encoding, answer):
    records = [{"query": f"What is {n} + 3?", "output": f"{answer} {n + 3}"} for n in range(40)]
    rows = read_rows(save("d.csv", delimited(records).encode(encoding)))
    assert [row.output for row in rows] == [record["output"] for record in records]


def test_a_named_encoding_is_obeyed(save):
    path = save("d.csv", "query,output\nq,Да\n".encode("cp866"))
    assert [row.output for row in read_rows(path, Columns(encoding="cp866"))] == ["Да"]
    with pytest.raises(InputError, match=r"d.csv:2: this is not utf-8"):
        list(read_rows(path, Columns(encoding="utf-8")))
    with pytest.raises(InputError, match="no encoding 'hex'"):
        read_rows(path, Columns(encoding="hex"))


def test_the_first_accent_may_come_late(save):
    path = save("d.csv", ("query,output\n" + "a,b\n" * 20_000 + "Café,“b”\n").encode("cp1252"))
    assert list(read_rows(path))[-1].arguments == ("Café", "“b”", {})
