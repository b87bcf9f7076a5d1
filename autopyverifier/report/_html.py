"""Put a verifier and its verdicts on some labelled rows into one offline page."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from autopyverifier.export import MEASURES, Module, Symbol, reach
from autopyverifier.report import _charts
from autopyverifier.report._answer import answer
from autopyverifier.report._mistakes import FittingRow, find_mistakes, first_of
from autopyverifier.report._pages import render
from autopyverifier.report._slices import find_slices
from autopyverifier.report._words import cautions
from autopyverifier.rows import Columns, Row
from autopyverifier.trust import by_kind, measure
from autopyverifier.verifier import Verdict, Verifier


def render_page(
    verifier: Verifier,
    rows: Sequence[Row],
    verdicts: Sequence[Verdict],
    *,
    columns: Columns,
    journal: Mapping[str, bytes],
    data_name: str | None = None,
    evaluation: Mapping[str, Any] | None = None,
    hybrid: Sequence[Verdict] | None = None,
    fitting: Sequence[FittingRow] = (),
) -> bytes:
    """The page. Equal arguments give equal bytes.

    `verdicts` are the code's own. `journal` holds the files of `search/`. Without a `data_name`,
    the rows are those that set the thresholds, and `fitting` the others. `evaluation` is what
    `eval` found, and `hybrid` its verdicts if it had a judge. For a rubric, a row is a criterion.
    """
    card = verifier.typed_card
    valid = None if verifier.stale else card
    evaluation, final = evaluation or {}, hybrid or verdicts
    routing = evaluation.get("routing")
    code = valid.held_out if valid and not data_name else measure(rows, verdicts)
    figures = measure(rows, hybrid) if hybrid else code
    slices = find_slices(rows, final, columns) | evaluation.get("slices", {})
    criteria = verifier.card.get("rubric", {}).get("kinds", [])
    if criteria and data_name:
        exact = {kind["kind"]: kind["exact"] for kind in criteria if kind["exact"]}
        criteria = by_kind(rows, final, exact)
    flagged = card.flagged if card and fitting else {}
    mistakes = find_mistakes(rows, verdicts, final, fitting, _noted(criteria, flagged))
    scored = [pair for pair in zip(rows, verdicts, strict=True) if not pair[1].error]
    return render(
        "report/templates/page.html",
        card=card,
        bound=valid and valid.bound,
        stale=verifier.stale,
        script=verifier.script,
        data_name=data_name,
        answer=answer(code, figures, slices, valid, routing),
        cautions=cautions(card) if card else [],
        code_figures=code,
        figures=figures,
        good=sum(row.label == 1 for row in rows) / len(rows),
        outcomes=Counter(map(_outcome, rows, final)),
        checks=list(_checks(verifier.script)),
        histogram=_charts.histogram(scored),
        tradeoff=_charts.tradeoff(scored, len(rows), valid.bound.max_error if valid else 0.1),
        routing=routing,
        calls=routing and _charts.calls(routing["curve"]),
        searches=list(_charts.searches(journal)),
        criteria=criteria,
        slices=slices,
        mistakes=first_of(mistakes),
        counts=Counter(kind for mistake in mistakes for kind in ["all", *mistake.kinds]),
    )


def _checks(script: str) -> Iterator[dict[str, Any]]:
    """Each check, with its own function and those that it needs."""
    module = Module(script)
    for name, description in module.functions(MEASURES).items():
        needed = reach([Symbol(module, name)])
        code = {
            each.node.name: each.text for each in needed if isinstance(each.node, ast.FunctionDef)
        }
        yield {"name": name, "description": description or name, "code": code}


def _noted(criteria: Sequence[Mapping[str, Any]], flagged: Mapping[str, str]) -> dict[str, str]:
    """Why a model or an exact check doubts a label, by its row's place."""
    noted = {place: f"A model that wrote checks doubts it: {why}" for place, why in flagged.items()}
    for kind in criteria:
        for place in kind["contradicted"]:
            noted[place] = f"It contradicts the exact check `{kind['exact']}`."
    return noted


def _outcome(row: Row, verdict: Verdict) -> str:
    if verdict.error:
        return f"no verdict from the {verdict.source}"
    standing = "covered" if verdict.covered else "guessed"
    if verdict.source == "judge":
        standing = "judged"
    return f"{standing} {'right' if verdict.passed == row.label else 'wrong'}"
