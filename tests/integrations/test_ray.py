import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow
import pyarrow.parquet
import pytest

import autopyverifier as apv
from tests import toy
from tests.docs import fences
from tests.fakes import FakeServer, judge_reply
from tests.integrations.cluster import kill_in_a_batch, two_nodes, verifying_workers
from tests.integrations.rollouts import echo
from tests.waiting import until

pytestmark = pytest.mark.frameworks


@pytest.fixture(scope="module")
def cluster():
    with two_nodes() as cluster:
        yield cluster


@pytest.fixture
def ray(cluster):
    import ray

    ray.init(cluster.address)
    yield ray
    ray.shutdown()


@pytest.fixture
def server():
    with FakeServer(lambda request: time.sleep(0.05) or judge_reply(request)) as server:
        yield server


def test_run_matches_a_local_run_though_a_worker_is_killed(cluster, cli, toy_folder, tmp_path):
    command = [sys.executable, "-m", "autopyverifier", "run", toy_folder, "-"]
    command += ["--ray", cluster.address, "--out", tmp_path / "out.jsonl"]
    rows, nodes = [], cluster.list_all_nodes()
    with subprocess.Popen(command, stdin=subprocess.PIPE) as run:

        def feed():
            """Rows keep coming, so the run cannot end before a slow node has joined in."""
            more = toy.make_rows(200, seed=len(rows))
            rows.extend(more)
            run.stdin.write("".join(json.dumps(row) + "\n" for row in more).encode())

        until(lambda: feed() or all(map(verifying_workers, nodes)))
        done = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            killed = pool.submit(kill_in_a_batch, nodes[1], done)
            try:
                until(lambda: feed() or killed.done())
            finally:
                done.set()
        assert killed.result()
        feed()
    assert run.returncode == 0
    local = cli("run", toy_folder, toy.write_jsonl(tmp_path / "rows.jsonl", rows))
    assert (tmp_path / "out.jsonl").read_text().splitlines() == local.out.splitlines()


def test_run_with_parquet_and_a_judge(cluster, cli, toy_folder, toy_rows, server, tmp_path):
    data, out = tmp_path / "rows.parquet", tmp_path / "out.parquet"
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(toy_rows[:150]), data)
    command = ["run", toy_folder, data, "--judge", "judge", "--base-url", server.url]
    assert cli(*command, "--concurrency", 2, "--ray", cluster.address, "--out", out).status == 0
    assert len(server.requests) > 10 and server.most_at_once <= 2
    expected = list(map(json.loads, cli(*command).out.splitlines()))
    assert pyarrow.parquet.read_table(out).to_pylist() == expected


def test_rows_before_a_broken_one_keep_their_verdicts(cluster, cli, toy_folder, toy_rows, tmp_path):
    data = toy.write_jsonl(tmp_path / "rows.jsonl", [*toy_rows[:20], {"query": "no output"}])
    result = cli("run", toy_folder, data, "--ray", cluster.address)
    assert (result.status, len(result.out.splitlines())) == (2, 20)
    assert "rows.jsonl:21" in result.err


def test_a_wrong_address_is_explained(cluster, cli, toy_folder, toy_rows, tmp_path):
    data = toy.write_jsonl(tmp_path / "rows.jsonl", toy_rows[:1])
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = cli("run", toy_folder, data, "--ray", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert result.status == 2 and "Cannot connect to Ray" in result.err


def test_the_stage_has_one_limit_on_the_judge(ray, toy_folder, toy_rows, server):
    from autopyverifier.integrations.ray import verify_dataset

    judge = apv.Judge("judge", base_url=server.url, concurrency=2, cache=False)
    rows = [{**row, "said": row["output"], "output": ""} for row in toy_rows]
    dataset = ray.data.from_items(rows, override_num_blocks=6)
    with apv.Hybrid(toy_folder, judge) as hybrid:
        stage = verify_dataset(dataset, hybrid, columns={"output": "said"}, batch_size=100)
        found = {row["id"]: row["verdict"] for row in stage.take_all()}
        assert len(server.requests) > 50 and server.most_at_once <= 2
        expected = zip(toy_rows, hybrid.verify_many(toy_rows), strict=True)
        assert found == {row["id"]: verdict.as_dict() for row, verdict in expected}
        with pytest.raises(apv.InputError, match="columns can name"):
            verify_dataset(dataset, hybrid, columns={"answer": "said"})
        with pytest.raises(Exception, match="already has a column 'said'"):
            verify_dataset(dataset, hybrid.verifier, into="said").take_all()


def test_the_stage_drops_the_nulls_that_arrow_pads_objects_with(ray):
    from autopyverifier.integrations.ray import verify_dataset

    references = [{"a": 1}, {"b": 2}]
    table = pyarrow.Table.from_pylist([{"output": "good", "reference": r} for r in references])
    rows = verify_dataset(ray.data.from_arrow(table), echo(reference="reference")).take_all()
    assert [json.loads(row["verdict"]["reason"])[2]["reference"] for row in rows] == references


def test_the_stage_serves_an_adaptive_hybrid(ray, toy_rows, tmp_path):
    from autopyverifier.integrations.ray import verify_dataset

    def judge(query, output, context):
        return context["reference"] in output

    rows = toy_rows[:40]
    with apv.AdaptiveHybrid(judge, tmp_path / "state", relearn="off") as hybrid:
        found = verify_dataset(ray.data.from_items(rows), hybrid).take_all()
    passed = {row["id"]: row["verdict"]["passed"] for row in found}
    assert passed == {row["id"]: row["reference"] in row["output"] for row in rows}


def test_tasks_are_routed_on_the_cluster(cluster, cli, toy_folder, toy_rows, tmp_path):
    apv.load({"sums": toy_folder, "praise": echo()}, by="kind").save(tmp_path / "mixed")
    rows = [{**row, "kind": ["sums", "praise"][n % 2]} for n, row in enumerate(toy_rows[:20])]
    command = ["run", tmp_path / "mixed", toy.write_jsonl(tmp_path / "rows.jsonl", rows)]
    status, out, _ = cli(*command, "--ray", cluster.address)
    assert (status, out) == (0, cli(*command).out)


def test_the_documented_stage(ray, toy_folder, toy_rows, tmp_path):
    toy.write_jsonl(tmp_path / "rows.jsonl", toy_rows)
    [code] = [fence.code for fence in fences("docs/training.md") if "import ray" in fence.code]
    code = code.replace("/data", str(tmp_path)).replace("my_verifier", str(toy_folder))
    names = {}
    exec(code, names)
    names["checked"].write_json(tmp_path / "json")
    lines = [line for file in (tmp_path / "json").iterdir() for line in file.open()]
    with apv.load(toy_folder) as verifier:
        pairs = list(zip(toy_rows, verifier.verify_many(toy_rows), strict=True))
    written = pyarrow.parquet.read_table(tmp_path / "checked").to_pylist()
    assert {r["id"]: r["verdict"] for r in written} == {r["id"]: v.as_dict() for r, v in pairs}
    passed = {row["id"]: row["verdict"]["passed"] for row in map(json.loads, lines)}
    assert passed == {row["id"]: verdict.passed for row, verdict in pairs}
