"""Find the long passages that several rows share, so that a prompt can print each once."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

_SHORTEST = 150  # Characters.
# After a line or a sentence. In JSON text, a line ends with a backslash and an n.
_PIECE = re.compile(r"""(?s).+?(?:[.!?。]\s|\n|\\n|"[:,] |\Z)(?:\s|\\n)*""")


def take_out_shared(texts: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The texts with a marker in place of each shared passage, and the passages by marker.

    A passage is a run of pieces that are all in the same several texts.
    """
    pieces = [_PIECE.findall(text) for text in texts]
    holders = defaultdict(set)
    for number, own in enumerate(pieces):
        for piece in own:
            holders[piece].add(number)
    markers: dict[str, str] = {}
    shortened = [""] * len(texts)
    for number, own in enumerate(pieces):
        for held_by, run in groupby(own, holders.__getitem__):
            passage = "".join(run)
            if len(held_by) > 1 and len(passage) >= _SHORTEST:
                passage = markers.setdefault(passage, f"[shared text {len(markers) + 1}]")
            shortened[number] += passage
    return shortened, {marker: passage for passage, marker in markers.items()}
