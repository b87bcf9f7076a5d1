"""Recover a query and an output from text that still has its chat template."""

import re

from autopyverifier.errors import InputError

_TOKEN = r"<[|｜][^<>\s]{1,40}[|｜]>|</s>|<(?:end_of_turn|eos|pad)>|\[(?:/INST|EOS|PAD)\]"
_ANY_TOKEN = re.compile(_TOKEN)
_LAST_TOKEN = re.compile(rf"(?:{_TOKEN})\Z")
_LONGEST_TOKEN = 44
_USER_TURN = re.compile(
    r"<\|im_start\|>user\b(?:<\|im_sep\|>)?|user<\|end_header_id\|>|<start_of_turn>user\b"
    r"|<[|｜][Uu]ser[|｜]>|<\|start\|>user<\|message\|>|\[INST\]"
)
_SHORTEST_MATCH = 16


def is_rendered(prompt: str) -> bool:
    """Whether the prompt is in a chat template, and so shows how the reply begins."""
    return bool(_USER_TURN.search(prompt))


def user_turn(prompt: str) -> str:
    """The last user message of a prompt in a well-known template, or else the prompt."""
    *before, last = _USER_TURN.split(prompt)
    return _ANY_TOKEN.split(last, maxsplit=1)[0].strip() if before else prompt


def response(text: str, prompt: str) -> str:
    """What follows the prompt in `text`, without the special tokens that end it."""
    start = len(prompt) if text.startswith(prompt) else _end_of_prompt(text, prompt)
    end = len(text)
    while True:
        while end > start and text[end - 1].isspace():
            end -= 1
        token = _LAST_TOKEN.search(text, max(start, end - _LONGEST_TOKEN), end)
        if not token:
            return text[start:end].lstrip()
        end = token.start()


def _end_of_prompt(text: str, prompt: str) -> int:
    """Decoding may add a first token or change spaces, and a long prompt loses its start."""
    places = [index for index, character in enumerate(text) if not character.isspace()]
    squeezed, tail = "".join(text.split()), "".join(prompt.split())
    if not tail:
        return 0
    while (found := squeezed.find(tail)) < 0:
        if len(tail) <= _SHORTEST_MATCH:
            raise InputError(
                "The query must be the prompt followed by the response, but the prompt "
                f"{prompt[-60:]!r} is not in the query {text[:60]!r}."
            )
        tail = tail[-max(len(tail) // 2, _SHORTEST_MATCH) :]
    return places[found + len(tail) - 1] + 1
