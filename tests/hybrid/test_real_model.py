import pytest

import autopyverifier as apv


@pytest.mark.model
def test_a_real_model_scores_only_the_uncovered_row(toy_folder, real_model):
    name, base_url = real_model
    question = {"query": "What is 120 + 230?", "reference": "350"}
    rows = [{**question, "output": text} for text in ("The answer is 351.", "It is a few hundred.")]
    with apv.Hybrid(toy_folder, apv.Judge(name, base_url=base_url)) as hybrid:
        covered, judged = hybrid.verify_many(rows)
        assert (covered.source, covered.passed) == ("code", False)
        assert (judged.source, judged.error) == ("judge", None)
        assert (
            judged.score
            == hybrid.judge.score(question["query"], rows[1]["output"], {"reference": "350"}).score
        )
        assert hybrid.judge.usage.prompt_tokens > 0
