import json
from http.server import BaseHTTPRequestHandler

import pytest

import make


@pytest.fixture
def model(serve):
    """A server that answers with the request's seed, and refuses the seeds in `refuses`."""

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            seed = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["seed"]
            Model.asked.append(seed)
            body = json.dumps({"choices": [{"message": {"content": f"It is {seed}."}}]})
            self.send_response(400 if seed in Model.refuses else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

    Model.asked, Model.refuses, Model.url = [], set(), serve(Model)
    return Model


def run(out, url, *extra, model="tiny"):
    sizes = ["--dev", "5", "--test", "1", "--parallel", "2"]
    return make.main([str(out), "--model", model, "--base-url", url, *sizes, *extra])


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_writes_the_replies_in_order_with_their_labels(model, tmp_path):
    assert run(tmp_path, model.url) == 0
    dev = read(tmp_path / "word_problems/dev.jsonl")
    assert [row["output"] for row in dev] == [f"It is {seed}." for seed in range(10)]
    assert [row["label"] for row in dev] == [
        row["reference"] == str(seed) for seed, row in enumerate(dev)
    ]
    assert [row["id"] for row in read(tmp_path / "json_extraction/test.jsonl")] == [
        "p005-0",
        "p005-1",
    ]
    assert "JSON Schema" in (tmp_path / "json_extraction/task.md").read_text()


def test_a_failed_request_is_never_a_row_and_the_run_resumes(model, tmp_path, capsys):
    model.refuses = {11}
    assert run(tmp_path, model.url, "word_problems") == 1
    assert "replies so far are kept" in capsys.readouterr().err
    assert not (tmp_path / "word_problems").exists()

    with (tmp_path / "replies.jsonl").open("a") as journal:
        journal.write('\n{"request": {"mod')
    model.asked, model.refuses = [], set()
    for _ in range(2):
        assert run(tmp_path, model.url, "word_problems") == 0
        assert model.asked == [11]


def test_another_models_replies_are_not_reused(model, tmp_path):
    run(tmp_path, model.url, "word_problems")
    run(tmp_path, model.url, "word_problems", model="other")
    assert len(model.asked) == 24


@pytest.mark.parametrize(
    ("extra", "message"), [(["sums"], "no set is called sums"), (["--dev", "0"], "1 or more")]
)
def test_bad_usage(model, tmp_path, capsys, extra, message):
    with pytest.raises(SystemExit, match="2"):
        run(tmp_path, model.url, *extra)
    assert message in capsys.readouterr().err


@pytest.mark.model
def test_with_a_real_model(real_model, tmp_path):
    name, url = real_model
    assert run(tmp_path, url, "json_extraction", "--dev", "1", model=name) == 0
    assert any("{" in row["output"] for row in read(tmp_path / "json_extraction/dev.jsonl"))
