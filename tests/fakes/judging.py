"""Handlers that answer the judge's prompts."""

import json
import random
import re
import zlib

from tests.fakes.protocol import Answer

_SCALE = re.compile(r"\b([A-T]) \((best|worst)\) to ([A-T]) \(")
_FIELD = re.compile(
    r"^(Query|Reference|Output(?: \d)?):(?: (.*)$|\n(`{3,})\n((?s:.*?))\n\3$)", re.M
)


def fields(request):
    """The query, reference and outputs that a judge's prompt shows, by label."""
    return {
        label: json.loads(inline) if inline else fenced
        for label, inline, _, fenced in _FIELD.findall(request.text)
    }


def scoring(quality):
    """A handler whose expected score is `quality(output, request)`, a number from 0 to 1."""

    def handler(request):
        scales = _SCALE.findall(request.text)
        if not scales:
            return "The output was compared with the query and the reference."
        first, meaning, last = scales[-1]
        best, worst = (first, last) if meaning == "best" else (last, first)
        tokens = []
        for label, output in fields(request).items():
            if label.startswith("Output"):
                p = quality(output, request)
                chance = 0.5
                if request.body.get("temperature", 1):
                    chance = random.Random(f"{request.body.get('seed')}{request.text}").random()
                letters = [item for item in [(f" {best}", p), (f" {worst}", 1 - p)] if item[1]]
                name = "Score" if label == "Output" else f"{label} score"
                tokens += [", ", name, ":", dict(letters if p >= chance else letters[::-1])]
        return Answer(tokens[3:] if request.prefill else tokens[1:])

    return handler


def _plausible(output, request):
    """High if the output holds a reference, low if not; without one, arbitrary but repeatable."""
    jitter = zlib.crc32(str(output).encode()) % 100 / 100
    reference = fields(request).get("Reference")
    if reference is None:
        return 0.05 + 0.9 * jitter
    accepted = reference if isinstance(reference, list) else [reference]
    found = any(str(answer).lower() in str(output).lower() for answer in accepted)
    return (0.8 if found else 0.05) + 0.15 * jitter


judge_reply = scoring(_plausible)
