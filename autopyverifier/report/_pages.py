"""What every page shares: the templates' environment, the style, and how a row is shown."""

import base64
import hashlib
import re
from collections.abc import Iterator
from typing import Any

import jinja2
from markupsafe import Markup, escape

from autopyverifier.report._words import cut, percent, score


def render(template: str, /, **values: Any) -> bytes:
    """A template is named by its path in the package, such as `report/templates/run.html`."""
    text = _environment.get_template(template).render(values)
    return text.encode(errors="backslashreplace")  # Data can hold lone surrogates.


def _reasoning_in(value: Any) -> Iterator[str]:
    """The thoughts that a record keeps beside a reply, which the output's text leaves out."""
    match value:
        case (
            {"reasoning_content": str(thought)}
            | {"role": _, "reasoning": str(thought)}
            | {"role": _, "thinking": str(thought)}
            | {"type": _, "reasoning": str(thought)}
            | {"type": _, "thinking": str(thought)}
        ):
            yield thought
        case {**fields}:
            yield from _reasoning_in(list(fields.values()))
        case list():
            for item in value:
                yield from _reasoning_in(item)


def _prose(sentence: str) -> Markup:
    """A sentence that was written for the terminal, with its backticks as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


def _digest(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


_environment = jinja2.Environment(
    loader=jinja2.PackageLoader("autopyverifier", ""),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters.update(
    percent=percent,
    score=score,
    cut=cut,
    prose=_prose,
    reasoning=_reasoning_in,
    digest=_digest,
    number="{:,}".format,
    share="{:.0%}".format,
)
