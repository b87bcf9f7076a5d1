"""What every page shares: the templates' environment, the style, and how a row is shown."""

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from autopyverifier.report._words import cut, percent, score

if TYPE_CHECKING:
    from jinja2 import Environment
    from markupsafe import Markup


def render(template: str, /, **values: Any) -> bytes:
    """A template is named by its path in the package, such as `report/templates/run.html`."""
    text = _environment().get_template(template).render(values)
    return text.encode(errors="backslashreplace")  # Data can hold lone surrogates.


def reasoning_in(value: Any) -> Iterator[str]:
    """The thoughts that a record keeps beside a reply, which the output's text leaves out."""
    if isinstance(value, Mapping):
        is_message = "role" in value or "type" in value
        for name, inner in value.items():
            is_thought = name in ("reasoning", "thinking") and is_message
            if isinstance(inner, str) and (is_thought or name == "reasoning_content"):
                yield inner
            yield from reasoning_in(inner)
    elif isinstance(value, list):
        for item in value:
            yield from reasoning_in(item)


def _prose(sentence: str) -> "Markup":
    """A sentence that was written for the terminal, with its backticks as code."""
    from markupsafe import Markup, escape

    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


def _digest(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


@cache
def _environment() -> "Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("autopyverifier", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "score": score,
        "cut": cut,
        "prose": _prose,
        "reasoning": reasoning_in,
        "digest": _digest,
        "number": "{:,}".format,
        "share": "{:.0%}".format,
    }
    return environment
