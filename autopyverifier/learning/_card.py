"""The card: what was learned, from what, and how far it can be trusted."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from autopyverifier.export import Check, Familiar, link_rule, reach
from autopyverifier.learning._settings import Settings
from autopyverifier.report import summarise
from autopyverifier.rows import Labelled
from autopyverifier.search import Candidate, Pool
from autopyverifier.trust import CONFIDENCE, Calibration
from autopyverifier.verifier import FORMAT

_CHANCE = 0.5  # The most macro-F1 that guessing can expect.


def make_card(
    pool: Pool,
    best: Candidate,
    calibration: Calibration,
    familiar: Familiar,
    held_out: dict[str, Any],
    labelled: Labelled,
    settings: Settings,
) -> dict[str, Any]:
    """Everything but the script's hash, since the script quotes the card."""
    rule, total = best.rule, len(labelled.rows)
    names = link_rule(rule)[1]
    code = {d.shape: d.text for d in reach(c.symbol for c in names) if not d.is_import}
    f1 = held_out["macro_f1"]

    def describe(check: Check) -> dict[str, str]:
        origin = {"origin": check.origin, "proposal": check.proposal}
        return {"name": names[check], "description": check.description, **origin}

    return {
        "format": FORMAT,
        "task": settings.task,
        "rows": {
            "labelled": total,
            "good": sum(row.label == 1 for row in labelled.rows),
            "unlabelled": labelled.unlabelled,
            "fitting": len(pool.rows),
            "calibration": total - len(pool.rows),
        },
        "held_out": held_out,
        "beats_baseline": bool(f1) and f1["low"] > max(held_out["always_pass_macro_f1"], _CHANCE),
        "cross_validated_macro_f1": round(best.macro_f1, 4),
        "bound": {
            "max_error": settings.max_error,
            "confidence": CONFIDENCE,
            **asdict(calibration.thresholds),
            "labels_needed": calibration.growth and int(float(f"{calibration.growth * total:.2g}")),
        },
        "rule": {"kind": rule.kind, "pass_at": rule.pass_at},
        "checks": [describe(check) for check in rule.checks],
        "guards": [describe(guard) for guard in rule.guards],
        "code_lines": sum(
            bool(line.strip()) for text in code.values() for line in text.split("\n")
        ),
        "needs": list(familiar.needs),
        "columns": {**asdict(labelled.columns), "context": list(labelled.columns.context)},
        "seed": settings.seed,
        "models": {},
        "tokens": {},
    }


def script_paragraphs(card: Mapping[str, Any]) -> list[str]:
    """The exported script's docstring."""
    context = ", ".join(f'"{field}": ...' for field in card["needs"])
    written = any(check["origin"] == "model" for check in card["checks"])
    return [
        f"A verifier learned by autopyverifier from {card['rows']['labelled']:,} labelled outputs."
        + " It has model-written checks." * written,
        *([f"Task: {card['task']}"] if card["task"] else []),
        *summarise(card),
        f"{_requirements(card)} If you edit it, measure it again.",
        "    python verifier.py DATA.jsonl\n"
        f"    verify(query, output{f', {{{context}}}' if context else ''}).passed",
    ]


def _requirements(card: Mapping[str, Any]) -> str:
    text = "It needs only Python's standard library."
    if card["runs_code"]:
        text = "It runs the code in each output, so it needs autopyverifier installed, on Linux."
    if card["extracted"]:
        text += (
            f" Its context must hold {', '.join(card['extracted'])}, which costs a model call for "
            "every row: see `autopyverifier run --extract`."
        )
    return text
