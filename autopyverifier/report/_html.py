"""Put a verifier and its verdicts on some labelled rows into one offline page."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING, Any

from autopyverifier.export import Card
from autopyverifier.report import _charts
from autopyverifier.report._answer import answer, hybrid_answer, warnings
from autopyverifier.report._mistakes import KINDS, FittingRow, find_mistakes, first_of
from autopyverifier.report._script import Value, show_checks
from autopyverifier.report._slices import find_slices
from autopyverifier.report._words import percent, score
from autopyverifier.rows import Columns, Row
from autopyverifier.toolkit import joined
from autopyverifier.trust import measure
from autopyverifier.verifier import Verdict, Verifier
from autopyverifier_sandbox import Sandbox

if TYPE_CHECKING:
    from jinja2 import Template

_MOST_SEARCHED = 50_000  # Characters of one row.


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
    hybrid: Sequence[Verdict] | None = None,
    fitting: Sequence[FittingRow] = (),
) -> bytes:
    """The page. Equal arguments give equal bytes.

    `verdicts` are the code's own. `journal` holds the files of `search/`. Without a `data_name`,
    the rows are those that set the thresholds, and `fitting` the others. `evaluation` is what
    `eval` found, and `hybrid` its verdicts if it had a judge.
    """
    card = verifier.typed_card
    valid = None if verifier.stale else card
    evaluation = evaluation or {}
    evaluated = hybrid or verdicts
    figures = valid.held_out if valid and not data_name else measure(rows, evaluated)
    routing = evaluation.get("routing")
    mistakes = find_mistakes(rows, evaluated, fitting, card.flagged if card else None)
    shown = first_of(mistakes)
    checks = show_checks(verifier, card, [mistake.row for mistake in shown], sandbox)
    page = _template().render(
        card=card,
        stale=verifier.stale,
        data_name=data_name,
        figures=figures,
        good=sum(row.label == 1 for row in rows) / len(rows),
        answer=hybrid_answer(figures, routing) if hybrid and routing else answer(figures, valid),
        warnings=warnings(figures, valid),
        outcomes=_outcomes(rows, evaluated),
        checks=checks,
        helpers={name: code for check in checks for name, code in check.helpers.items()},
        script=verifier.script,
        scores=_score_charts(rows, verdicts, valid),
        searches=_charts.searches(journal),
        slices=find_slices(rows, evaluated, columns) | evaluation.get("slices", {}),
        routing=routing,
        calls=routing and _charts.calls(routing),
        mistakes=shown,
        kinds=KINDS,
        counts=Counter(kind for mistake in mistakes for kind in ["", *mistake.kinds]),
    )
    return page.encode(errors="backslashreplace")  # Data can hold lone surrogates.


def _outcomes(rows: Sequence[Row], verdicts: Sequence[Verdict]) -> Counter[tuple[str, bool]]:
    """How many verdicts of each standing are right, and how many wrong."""
    counts: Counter[tuple[str, bool]] = Counter()
    for row, verdict in zip(rows, verdicts, strict=True):
        standing = "covered" if verdict.covered else "guessed"
        if verdict.source == "judge":
            standing = "judged"
        if verdict.error is None:
            counts[standing, verdict.passed == (row.label == 1)] += 1
    return counts


def _score_charts(
    rows: Sequence[Row], verdicts: Sequence[Verdict], card: Card | None
) -> dict[str, Any] | None:
    pairs = zip(rows, verdicts, strict=True)
    scored = [(row, verdict) for row, verdict in pairs if verdict.error is None]
    if not scored:
        return None
    marks, limit = {}, None
    if card:
        bound, limit = card.bound, card.bound.max_error
        named = {"SURE_FAIL": bound.sure_fail, "SURE_PASS": bound.sure_pass}
        marks = {name: value for name, value in named.items() if value is not None}
        marks["PASS_AT"] = card.rule.pass_at
    return {
        "thresholds": marks,
        "limit": limit,
        "histogram": _charts.histogram(scored, marks),
        "tradeoff": _charts.tradeoff(scored, measure(rows, verdicts), limit),
    }


def _searchable(row: Row) -> str:
    """All of a row's own text, whatever the page leaves out."""
    text = joined(row.id, row.query, row.output, row.context, dict(row.record))
    return "\n".join(dict.fromkeys(text.lower().split("\n")))[:_MOST_SEARCHED]


def _trim(value: Any, limit: int = 1500) -> str:
    """Both ends of a long text, since an answer usually comes last."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    if len(text) > limit + 40:
        half = limit // 2
        gap = f" [… {len(text) - 2 * half:,} characters left out …] "
        text = text[:half] + gap + text[-half:]
    return text.replace("\0", "\\0")


def _in_words(value: Value) -> str:
    if value is None or isinstance(value, bool):
        return {None: "nothing to read", True: "true", False: "false"}[value]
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
        "searchable": _searchable,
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
