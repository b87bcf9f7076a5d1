"""Read the examples out of a Markdown page."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
_FENCE = re.compile(r"^(?:<!-- run by (\S+) -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Fence(NamedTuple):
    run_by: str
    language: str
    code: str


def fences(page):
    return [Fence(*found) for found in _FENCE.findall((ROOT / page).read_text(encoding="utf-8"))]
