"""Put a verifier and its verdicts on some labelled rows into one offline page."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING, Any

from autopyverifier.report import _charts
from autopyverifier.report._answer import answer, cautions
from autopyverifier.report._examples import find_slices, rank_mistakes
from autopyverifier.report._script import Value, inspect_checks, thresholds
from autopyverifier.report._words import percent, score
from autopyverifier.rows import Columns, Row
from autopyverifier.trust import measure
from autopyverifier.verifier import Verdict, Verifier
from autopyverifier_sandbox import Sandbox

if TYPE_CHECKING:
    from jinja2 import Template

_MAX_INSPECTED = 2000


def render_page(
    verifier: Verifier,
    rows: Sequence[Row],
    verdicts: Sequence[Verdict],
    *,
    columns: Columns,
    journal: Mapping[str, bytes],
    sandbox: Sandbox,
    data_name: str | None = None,
    evaluation: Mapping[str, Any] | None = None,
) -> bytes:
    """The page. Equal arguments give equal bytes.

    `verdicts` are the code's own. `journal` holds the files of `search/`. Without a `data_name`,
    the rows are those that `learn` held out. `evaluation` adds the slices and the judge's figures
    that `eval` was asked for.
    """
    card, evaluation = verifier.card, evaluation or {}
    valid = {} if verifier.stale else card
    figures, marks = measure(rows, verdicts), thresholds(verifier.script)
    scored = [(row, v) for row, v in zip(rows, verdicts, strict=True) if v.error is None]
    mistakes = rank_mistakes(rows, verdicts)

    sample = _spread(len(rows))
    places = list(dict.fromkeys([*sample, *(mistake.place for mistake in mistakes)]))
    checks = inspect_checks(
        verifier, [rows[p] for p in places], [verdicts[p] for p in places], len(sample), sandbox
    )
    values = {place: [check.values[at] for check in checks] for at, place in enumerate(places)}
    limit = valid.get("bound", {}).get("max_error")
    page = _template().render(
        card=card,
        stale=verifier.stale,
        data_name=data_name,
        figures=figures,
        good=sum(row.label == 1 for row in rows) / len(rows),
        answer=answer(figures, valid),
        cautions=cautions(figures, valid),
        outcomes=Counter((v.covered, v.passed == (row.label == 1)) for row, v in scored),
        checks=checks,
        sampled=len(sample),
        origins={check["name"]: check["origin"] for check in card.get("checks", ())},
        script=verifier.script,
        thresholds=marks,
        limit=limit,
        histogram=scored and _charts.histogram(scored, marks),
        tradeoff=scored and _charts.tradeoff(scored, figures, limit),
        searches=_charts.searches(journal),
        slices=find_slices(rows, verdicts, columns) | evaluation.get("slices", {}),
        routing=evaluation.get("routing"),
        mistakes=[(m, rows[m.place], verdicts[m.place], values[m.place]) for m in mistakes],
    )
    return page.encode(errors="backslashreplace")  # Data can hold lone surrogates.


def _spread(count: int) -> list[int]:
    """All positions, or as many as are worth running every check on again, evenly spaced."""
    size = min(count, _MAX_INSPECTED)
    return [index * count // size for index in range(size)]


def _trim(value: Any, limit: int = 1500) -> str:
    """Both ends of a long text, since an answer usually comes last."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    if len(text) > limit + 40:
        half = limit // 2
        text = f"{text[:half]} [… {len(text) - 2 * half:,} characters left out …] {text[-half:]}"
    return text.replace("\0", "\\0")


def _in_words(value: Value) -> str:
    if value is None or isinstance(value, bool):
        return {None: "does not apply", True: "yes", False: "no"}[value]
    return f"failed: {_trim(value, 160)}" if isinstance(value, str) else f"{value:.4g}"


@cache
def _template() -> "Template":
    import jinja2
    from markupsafe import Markup

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("autopyverifier.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "score": score,
        "cut": _trim,
        "in_words": _in_words,
        "number": "{:,}".format,
        "share": "{:.0%}".format,
    }
    folder = resources.files("autopyverifier.report") / "templates"
    style, code = ((folder / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    environment.globals |= {
        "style": Markup(style),
        "code": Markup(code),
        # The browser runs this script and no other, should escaping ever fail.
        "code_hash": base64.b64encode(hashlib.sha256(code.encode()).digest()).decode(),
        "box": (_charts.LEFT, _charts.RIGHT, _charts.TOP, _charts.BOTTOM),
    }
    return environment.get_template("page.html")
