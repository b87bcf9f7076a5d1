"""What the learned verifiers are compared with."""

import json
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from autopyverifier.rows import Row
from autopyverifier.trust import macro_f1


def tf_idf(dev: Sequence[Row], test: Sequence[Row]) -> float:
    """Test macro-F1 of logistic regression on the output's words and word pairs."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    model = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(class_weight="balanced")
    )
    model.fit([row.output for row in dev], [row.label for row in dev])
    return macro_f1([row.label for row in test], model.predict([row.output for row in test]))


def warm_math_verify() -> Callable[[Row], bool]:
    """Math-Verify's verdict on a row, with its parser already started."""
    from math_verify import parse, verify

    verify(parse("$\\frac{1}{2}$"), parse("$0.5$"))
    return lambda row: verify(parse(f"${row.context['reference']}$"), parse(row.output))


def math_verify(rows: Sequence[Row]) -> float:
    """Math-Verify's macro-F1."""
    return macro_f1([row.label for row in rows], list(map(warm_math_verify(), rows)))


def run_paper(python: Path, files: Sequence[Path], rows: Sequence[Row]) -> tuple[list, float]:
    """Each file's verdicts from the paper's own executor (`None` if it failed), and the seconds."""
    request = {"sources": [file.read_text() for file in files], "rows": [r.arguments for r in rows]}
    runner = Path(__file__).with_name("paper_runner.py")
    done = subprocess.run(
        [python, "-I", runner],
        input=json.dumps(request),
        capture_output=True,
        text=True,
        check=True,
    )
    reply = json.loads(done.stdout.splitlines()[-1])
    return reply["verdicts"], reply["seconds"]


def paper(
    python: Path | None, files: Sequence[Path], dev: Sequence[Row], test: Sequence[Row]
) -> float | None:
    """Test macro-F1 of the recorded program that the paper's package scores best on dev rows.

    Its search cannot run without a strong model, so this takes what such a model wrote for it.
    """
    if python is None or not files:
        return None
    labels = [row.label for row in dev]
    scores = [
        macro_f1(labels, passed) if passed else 0 for passed in run_paper(python, files, dev)[0]
    ]
    (passed,), _ = run_paper(python, [files[scores.index(max(scores))]], test)
    return passed and macro_f1([row.label for row in test], passed)
