import gzip
import json
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

import build_public
from _public import build
from autopyverifier.errors import RunError
from tests.devsets.made_up_source import write_source

# Set: rows in all, good rows, and fields that at least one row has.
EXPECTED = {
    "qa_short": (16, 6, {"output": "wr\tong", "label": 0, "recorded_judge": 0.0}),
    "qa_long": (12, 7, {"output": "a", "label": 1, "reference": ["a", "b"]}),
    "grounding": (14, 10, {"output": '"dev', "model": "gpt2", "label": 1}),
    "open_ended": (50, 25, {"output": "x", "label": 0, "recorded_judge": 0.3333}),
    "math": (7, 5, {"output": "a\n\nb", "reference": r"\frac{1}{2}"}),
    "tool_calls": (38, 18, {"query": "a\n\nb", "metadata": {"tools": [{"name": "f"}]}}),
    "instructions": (24, 10, {"metadata": {"constraints": [{"kind": "length:words", "most": 0}]}}),
    "code": (12, 5, {"metadata": {"entry_point": "f", "given_tests": ["t"]}}),
    "agent_runs": (5, 2, {"output": "[user] hi\n[call] book {}"}),
    "refusal": (50, 25, {"output": "Sure,\nhere", "label": 1, "recorded_judge": 0}),
    "hard_math": (10, 5, {"output": "3", "label": 0, "reference": "2"}),
    "reasoning_steps": (10, 4, {"query": "word_sorting 0", "output": "a\nb", "label": 0}),
    "instructions_fr": (
        30,
        12,
        {"metadata": {"constraints": [{"kind": "length:words", "most": 0}]}},
    ),
    "theorems": (12, 3, {"reference": "[1, 2]", "metadata": {"answer_type": "list of integer"}}),
    "sql": (10, 5, {"output": "T", "label": 0, "reference": "R"}),
    "game24": (60, 20, {"output": "y1", "label": 1}),
    "puzzles": (96, 48, {"query": "mini_sudoku.json 1", "label": 0}),
    "plans": (12, 6, {"model": "gpt-4_chat", "label": 0, "reference": "(go 1)"}),
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return str(write_source(tmp_path_factory.mktemp("source"), problems=5))


def run(out, source, *extra):
    return build_public.main([str(out), "--source", str(source), *extra])


def contents(folder):
    files = {}
    for path in folder.glob("*/*.jsonl*"):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        files[path.relative_to(folder).as_posix().removesuffix(".gz")] = data
    return files


@pytest.mark.parametrize("name", build.READERS)
def test_reads_each_format(name, source, tmp_path):
    assert run(tmp_path, source, name, "--no-verify") == 0
    assert (tmp_path / name / "task.md").read_text().startswith("Judge")
    parts = {
        path.stem: [json.loads(line) for line in path.read_bytes().splitlines()]
        for path in (tmp_path / name).glob("*.jsonl")
    }
    rows = [row for part in parts.values() for row in part]
    total, good, fields = EXPECTED[name]
    assert (len(rows), sum(row["label"] for row in rows)) == (total, good)
    assert any(fields.items() <= row.items() for row in rows)

    def values(column, *names):
        return {row[column] for name in names for row in parts.get(name, [])}

    assert ("ood" in parts) == (name in build.HELD_BACK_MODELS)
    assert not values("group", "dev") & values("group", "test", "ood")
    assert not values("model", "ood") & values("model", "dev", "test")


def test_a_url_gives_the_same_bytes_as_a_folder(source, serve, tmp_path):
    url = serve(partial(SimpleHTTPRequestHandler, directory=source))
    assert run(tmp_path / "a", f"{url}/", "tool_calls", "--no-verify") == 0
    assert run(tmp_path / "b", source, "tool_calls", "--no-verify") == 0
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != {}


def test_a_set_with_other_checksums_is_not_written(source, tmp_path, capsys):
    assert run(tmp_path, source, "code") == 1
    assert "Checksum mismatch in code/dev.jsonl" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_one_bad_source_file_costs_only_its_set(tmp_path, capsys):
    source = write_source(tmp_path / "source", problems=5)
    next(source.rglob("NQ.json")).unlink()
    next(source.rglob("gpt-4o-airline.json")).write_text("[{}]")
    assert run(tmp_path / "out", source, "qa_long", "agent_runs", "code", "--no-verify") == 1
    errors = capsys.readouterr().err
    assert "Cannot read wangcunxiang/QA-Eval" in errors
    assert "agent_runs are not in the expected format" in errors
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["code"]


def test_the_script_refuses_an_unknown_set(devsets, source, tmp_path):
    command = [sys.executable, devsets / "build_public.py", tmp_path, "maths", "--source", source]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert "no set is called maths" in result.stderr


@pytest.mark.shared
@pytest.mark.parametrize("name", build.READERS)
def test_the_checksums_are_the_benchmarks(name, shared):
    files = {path.name: path.read_bytes() for path in (shared / "devsets" / name).glob("*.jsonl")}
    for pool in (shared / "devsets" / name).glob("pool.jsonl.gz"):
        files["pool.jsonl"] = gzip.decompress(pool.read_bytes())
    build.verify(name, files)
    del files["test.jsonl"]
    with pytest.raises(RunError, match=f"{name}/test.jsonl"):
        build.verify(name, files)


@pytest.mark.shared
def test_same_bytes_as_the_script_that_built_the_benchmark(shared, tmp_path):
    source = write_source(tmp_path / "source", problems=900)  # enough to fill dev, test and ood
    original = [sys.executable, shared / "devsets/build.py", tmp_path / "a", "--source", source]
    subprocess.run(original, check=True, capture_output=True)
    assert run(tmp_path / "b", source, "--no-verify") == 0
    assert len(contents(tmp_path / "a")) == 45
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
