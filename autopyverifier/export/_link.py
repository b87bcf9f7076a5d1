"""Join functions from several files into one source that holds only what they use."""

import itertools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from autopyverifier.export._module import Definition, Module
from autopyverifier.export._rewrite import rename
from autopyverifier.export._scopes import bound_names


class Symbol(NamedTuple):
    """A module-level name in one file."""

    module: Module
    name: str


class Piece(NamedTuple):
    """A definition, and its text under the final names."""

    definition: Definition
    text: str


@dataclass(frozen=True)
class Linked:
    """The result of `link`."""

    names: tuple[str, ...]
    """What each entry is now called."""
    pieces: tuple[Piece, ...]
    """In an order that runs."""

    @cached_property
    def source(self) -> str:
        return "".join(piece.text + "\n" for piece in self.pieces)

    def relocate(self, message: str, module: Module) -> str:
        """Turn the line numbers in a message about `source` into those of the original file."""

        def original(match: re.Match[str]) -> str:
            line = int(match[1]) - 1
            for definition, text in self.pieces:
                if line <= text.count("\n"):
                    own = definition.module is module
                    return f"line {definition.line + line}" if own else "a toolkit helper"
                line -= text.count("\n") + 1
            return match[0]

        return re.sub(r"\bline (\d+)\b(?! column)", original, message)


def reach(entries: Iterable[Symbol]) -> list[Definition]:
    """Every definition that these symbols need, each file's in its own order."""
    entries = list(entries)
    owners = list(dict.fromkeys(entry.module for entry in entries))
    pending = [d for entry in entries for d in entry.module.defining(entry.name)]
    pending += [d for module in owners for d in module.unconditional]
    found: set[Definition] = set()
    libraries: dict[Module, None] = {}
    while pending:
        definition = pending.pop()
        if definition in found:
            continue
        found.add(definition)
        for name in definition.uses:
            if home := definition.module.home_of(name):
                pending += home.defining(name)
                if home not in owners:
                    libraries[home] = None
    return [d for module in (*libraries, *owners) for d in module.definitions if d in found]


def link(
    entries: Sequence[Symbol],
    reserved: Collection[str] = (),
    called: Mapping[Symbol, str] | None = None,
) -> Linked:
    """Collect what the entries need. Equal definitions are shared and clashing ones renamed.

    `reserved` names are kept free for code that the caller adds. `called` gives some entries
    new names.
    """
    definitions = reach(entries)
    owner = _owners(entries, definitions)
    called = dict(called or {})
    names = _choose_names(entries, definitions, owner, {*reserved, *called.values()}) | called
    pieces: list[Piece] = []
    written: dict[str, Module] = {}
    for definition in definitions:
        symbols = [
            Symbol(home, n) for n in definition.uses if (home := definition.module.home_of(n))
        ]
        symbols += [Symbol(owner[definition], name) for name in bound_names([definition.node])]
        changes = {s.name: names[s] for s in symbols if names.get(s, s.name) != s.name}
        text = rename(definition.text, changes) if changes else definition.text
        shape = Definition(definition.module, text, 0).shape if changes else definition.shape
        is_repeat = shape in written and (
            definition.is_import or written[shape] is not owner[definition]
        )
        if not is_repeat:
            written[shape] = owner[definition]
            pieces.append(Piece(definition, text))
    return Linked(tuple(names[entry] for entry in entries), tuple(pieces))


def _owners(
    entries: Sequence[Symbol], definitions: Sequence[Definition]
) -> dict[Definition, Module]:
    """The file that each definition stands in, which for a toolkit alias is not its `module`."""
    owner = {definition: definition.module for definition in definitions}
    for module in dict.fromkeys(entry.module for entry in entries):
        owner.update((d, module) for d in module.definitions if d in owner)
    return owner


def _choose_names(
    entries: Sequence[Symbol],
    definitions: Sequence[Definition],
    owner: dict[Definition, Module],
    reserved: Collection[str],
) -> dict[Symbol, str]:
    bound = [Symbol(owner[d], name) for d in definitions for name in bound_names([d.node])]
    symbols = [s for s in dict.fromkeys([*entries, *bound]) if s.name != "*"]
    free = {name for d in definitions for name in d.uses if d.module.home_of(name) is None}
    code = "\n".join(definition.text for definition in definitions)
    spelled = {*re.findall(r"\w+", code), *reserved}
    rivals: dict[str, list[Symbol]] = {}
    for symbol in symbols:
        rivals.setdefault(symbol.name, []).append(symbol)
    names: dict[Symbol, str] = {}
    for name, group in rivals.items():
        numbered = (f"{name}_{number}" for number in itertools.count(2))
        fresh = (spelling for spelling in numbered if spelling not in spelled)
        spellings = fresh if name in free or name in reserved else itertools.chain([name], fresh)
        by_meaning: dict[object, str] = {}
        for symbol in group:
            meaning = _meaning(symbol) if len(group) > 1 else None
            if meaning not in by_meaning:
                by_meaning[meaning] = next(spellings)
            names[symbol] = by_meaning[meaning]
    return names


def _meaning(symbol: Symbol) -> object:
    """Equal for two files' symbols if one copy can serve both."""
    own = symbol.module.defining(symbol.name)
    if all(definition.is_import for definition in own):
        return frozenset(definition.shape for definition in own)
    return frozenset(definition.shape for definition in reach([symbol]))
