"""Find the long passages that several rows share, so that a prompt can print each once."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

_SHORTEST = 150  # Characters.
_MOST_PASSAGES = 12
# After a line or a sentence. In JSON text, a line ends with a backslash and an n.
_BOUNDARY = re.compile(r"(?<=\n)|(?<=\\n)|(?<=[.!?] )|(?<=。)|(?<=\": )|(?<=\", )")


def take_out_shared(texts: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The texts with a marker in place of each shared passage, and the passages by marker."""
    shortened, passages = list(texts), dict[str, str]()
    for number in range(1, _MOST_PASSAGES + 1):
        savings = _savings(shortened, passages)
        if not savings:
            break
        passage = max(savings, key=savings.__getitem__)
        marker = f"[shared text {number}]"
        passages[marker] = passage
        shortened = [text.replace(passage, marker) for text in shortened]
    return shortened, passages


def _savings(texts: Sequence[str], markers: dict[str, str]) -> dict[str, int]:
    """The characters that each passage would save if it were printed once."""
    pieces = [_BOUNDARY.split(text) for text in texts]
    holders: defaultdict[str, set[int]] = defaultdict(set)
    for index, parts in enumerate(pieces):
        for piece in parts:
            if not any(marker in piece for marker in markers):
                holders[piece].add(index)
    runs = dict.fromkeys(run.strip() for parts in pieces for run in _runs(parts, holders))
    counts = {run: sum(run in text for text in texts) for run in runs if len(run) >= _SHORTEST}
    return {run: len(run) * (count - 1) for run, count in counts.items() if count > 1}


def _runs(pieces: Sequence[str], holders: defaultdict[str, set[int]]) -> Iterator[str]:
    """Each stretch of pieces that are in every text which holds the first of them."""
    run: list[str] = []
    for piece in pieces:
        if run and not holders[piece] >= holders[run[0]]:
            yield "".join(run)
            run = []
        if len(holders[piece]) > 1:
            run.append(piece)
    yield "".join(run)
