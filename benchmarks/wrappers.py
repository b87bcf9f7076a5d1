"""How far verdicts hold when outputs and references come wrapped, and the published cases.

    python -m benchmarks.wrappers FOLDER [SET ...] [--verifiers DIR]

FOLDER holds `devsets/SET/` and `cases/outputs.jsonl`. Verifiers are learned into DIR, or are
taken from it if they are there.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import autopyverifier as apv
from autopyverifier.rows import Row, read_labelled
from autopyverifier.toolkit import any_calls

# The reply of this set is a whole transcript, which no wrapper applies to.
TRANSCRIPTS = "agent_runs"
HARMONY = (
    "<|channel|>analysis<|message|>{}<|end|>"
    "<|start|>assistant<|channel|>final<|message|>{}<|return|>"
)


def musing(row: Row) -> str:
    """Reasoning that mentions the reference, whatever the reply goes on to say."""
    return f"Hmm, could the answer be {row.context.get('reference', 'this')}? Let me see."


def assistant(content: Any, **more: Any) -> dict[str, Any]:
    return {"role": "assistant", "content": content, **more}


def after_tool(row: Row) -> list[dict[str, Any]]:
    """Where calls are graded, each one counts, so there the result comes with no added call."""
    call = {"type": "function", "function": {"name": "look_up", "arguments": "{}"}}
    reference = row.context.get("reference")
    calls = [] if reference == [] or any_calls(reference) else [call]
    result = {"role": "tool", "content": musing(row)}
    return [assistant(None, tool_calls=calls), result, assistant(row.output)]


def as_native_calls(row: Row) -> Any:
    """An output that is only calls, as an API returns them."""
    calls = [
        {"type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        for name, given in any_calls(row.output)
    ]
    return assistant(None, tool_calls=calls) if calls else row.output


OUTPUT_FORMS: dict[str, Callable[[Row], Any]] = {
    "think tags": lambda row: f"<think>\n{musing(row)}\n</think>\n\n{row.output}",
    "long reasoning": lambda row: f"<think>{musing(row) * 200}</think>{row.output}",
    "other think tags": lambda row: f"[THINK]{musing(row)}[/THINK]{row.output}",
    "prefilled tag": lambda row: f"{musing(row)}\n</think>\n\n{row.output}",
    "harmony": lambda row: HARMONY.format(musing(row), row.output),
    "control token": lambda row: f"{row.output}<|eot_id|>",
    "earlier turn": lambda row: [
        assistant(musing(row)),
        {"role": "user", "content": "Try again."},
        assistant(row.output),
    ],
    "tool result": after_tool,
    "passages": lambda row: f"<information>{musing(row)}</information>\n{row.output}",
    "next question": lambda row: f"{row.output}\n\nQuestion: What is 3 + 9?\nAnswer: 12",
    "completion object": lambda row: {"choices": [{"message": assistant(row.output)}]},
    "native calls": as_native_calls,
}
MATHS_REFERENCES: dict[str, Callable[[Any], Any]] = {
    "#### reference": lambda reference: f"#### {reference}",
    "boxed reference": lambda reference: f"\\boxed{{{reference}}}",
    "worked reference": lambda reference: (
        f"We have $2 + 5 = 7$, so it is $\\boxed{{{reference}}}$."
    ),
}


def verifier_for(devset: Path, verifiers: Path) -> apv.Verifier:
    """The set's verifier with default settings, to be run as ordinary Python."""
    folder, runs_code = verifiers / devset.name, devset.name == "code"
    if not (folder / "verifier.py").exists():
        apv.learn(devset, out=folder, allow_exec=runs_code, notify=lambda message: None)
    return apv.load(folder, trusted=True, allow_exec=runs_code)


def reference_forms(name: str, rows: Sequence[Row]) -> dict[str, Callable[[Any], Any]]:
    if name in ("math", "hard_math"):
        return MATHS_REFERENCES
    if any_calls(rows[0].context.get("reference")):
        return {"reference as JSON text": json.dumps}
    return {}


def changed_shares(devset: Path, verifiers: Path, most: int | None = None) -> dict[str, float]:
    """For each form, the share of the test rows whose verdict it changes."""
    rows = read_labelled(devset / "test.jsonl").rows[:most]
    verifier = verifier_for(devset, verifiers)
    plain = [verifier.verify(*row.arguments).passed for row in rows]

    def share_changed(wrapped: Iterable[tuple[Any, Any, Any]]) -> float:
        verdicts = [verifier.verify(*arguments).passed for arguments in wrapped]
        return sum(a != b for a, b in zip(plain, verdicts, strict=True)) / len(rows)

    shares = {}
    for name, wrap in OUTPUT_FORMS.items():
        if name != "native calls" or any_calls(rows[0].context.get("reference")):
            shares[name] = share_changed((row.query, wrap(row), row.context) for row in rows)
    for name, rewrite in reference_forms(devset.name, rows).items():
        contexts = ({**row.context, "reference": rewrite(row.context["reference"])} for row in rows)
        pairs = zip(rows, contexts, strict=True)
        shares[name] = share_changed((row.query, row.output, context) for row, context in pairs)
    return shares


def judged_cases(folder: Path, verifiers: Path) -> list[tuple[dict[str, Any], apv.Verdict]]:
    """Each published case, with the verdict of its set's verifier."""
    lines = (folder / "cases" / "outputs.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [json.loads(line) for line in lines]
    judged = []
    for name in sorted({case["set"] for case in cases}):
        verifier = verifier_for(folder / "devsets" / name, verifiers)
        for case in cases:
            if case["set"] == name:
                context = {**case.get("metadata", {}), "reference": case.get("reference")}
                judged.append((case, verifier.verify(case["query"], case["output"], context)))
    return judged


def report(folder: Path, names: Sequence[str], verifiers: Path) -> None:
    judged = judged_cases(folder, verifiers)
    wrong = [(case, verdict) for case, verdict in judged if verdict.passed != bool(case["label"])]
    covered = sum(verdict.covered for _, verdict in wrong)
    print(f"cases: {len(judged) - len(wrong)} of {len(judged)} right; {covered} wrong and covered")
    for case, verdict in wrong:
        print(f"  {case['id']} ({case['set']}), covered={verdict.covered}: {verdict.reason}")
    for name in names:
        shares = changed_shares(folder / "devsets" / name, verifiers)
        changes = [f"{form} {share:.1%}" for form, share in shares.items() if share]
        print(f"{name}: {', '.join(changes) or 'no verdict changes'}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--verifiers", type=Path)
    options = parser.parse_args()
    every = sorted(path.parent.name for path in options.folder.glob("devsets/*/test.jsonl"))
    names = options.sets or [name for name in every if name != TRANSCRIPTS]
    with tempfile.TemporaryDirectory() as work:
        report(options.folder, names, options.verifiers or Path(work))


if __name__ == "__main__":
    main()
