import json

import pyarrow.parquet

from autopyverifier.integrations import _parquet
from tests import toy


def test_parquet_holds_what_json_lines_do(cli, toy_folder, toy_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(_parquet, "_ROWS_IN_GROUP", 4)
    unscorable = {"id": 7, "query": "", "output": "12"}
    rows = [*toy_rows[:8], unscorable, {**toy_rows[8], "id": "\ud800"}]
    data, out = toy.write_jsonl(tmp_path / "rows.jsonl", rows), tmp_path / "out.parquet"
    assert cli("run", toy_folder, data, "--out", out).status == 1
    expected = list(map(json.loads, cli("run", toy_folder, data).out.splitlines()))
    expected[8]["id"], expected[9]["id"] = "7", "\\ud800"
    assert pyarrow.parquet.read_table(out).to_pylist() == expected


def test_a_broken_run_keeps_its_verdicts_and_the_input_is_safe(cli, toy_folder, toy_rows, tmp_path):
    data = toy.write_jsonl(tmp_path / "rows.jsonl", [*toy_rows[:3], {"query": "no output"}])
    out = tmp_path / "out.parquet"
    result = cli("run", toy_folder, data, "--out", out)
    assert result.status == 2 and not out.exists() and f"are in {out}.partial" in result.err
    assert pyarrow.parquet.read_table(f"{out}.partial").num_rows == 3
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(toy_rows[:3]), out)
    assert cli("run", toy_folder, out, "--out", out).status == 2
    assert "output" in pyarrow.parquet.read_table(out).column_names
