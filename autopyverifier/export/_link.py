"""Join functions from several files into one source that holds only what they use."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from autopyverifier.export._module import Definition, Module, Symbol, toolkit
from autopyverifier.export._rewrite import rename


class Piece(NamedTuple):
    """A definition, and its text under the final names."""

    definition: Definition
    text: str


class Linked(NamedTuple):
    names: tuple[str, ...]
    """What each entry is now called."""
    pieces: list[Piece]
    """In an order that runs."""

    @property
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
    """Every definition that these symbols need: the toolkit's, then each file's, in its order."""
    pending = list(entries)
    modules = dict.fromkeys(entry.module for entry in pending)
    found = {definition for module in modules for definition in module.unconditional}
    pending += [symbol for definition in found for symbol in definition.needs]
    for module, name in pending:  # It grows as we go.
        for definition in set(module.defining(name)) - found:
            found.add(definition)
            pending += definition.needs
    if any(definition.module not in modules for definition in found):
        modules = {toolkit(): None, **modules}
    return [d for module in modules for d in module.definitions if d in found]


def link(
    entries: Sequence[Symbol],
    reserved: Collection[str] = (),
    called: Mapping[Symbol, str] = {},
) -> Linked:
    """Collect what the entries need. Equal definitions are shared and clashing ones renamed.

    `reserved` names are kept free for code that the caller adds. `called` gives some entries
    new names.
    """
    definitions = reach(entries)
    names = {**_choose_names(entries, definitions, {*reserved, *called.values()}), **called}
    pieces = []
    written: dict[str, Module] = {}
    for definition in definitions:
        symbols = [*definition.needs, *_bound(definition)]
        text = rename(definition.text, {s.name: names[s] for s in symbols if names[s] != s.name})
        shape = Definition(definition.module, text, 0).shape
        # Only another file's copy is left out: within one file, a statement may run twice.
        is_again = written.get(shape) is definition.module and not definition.is_import
        if shape not in written or is_again:
            written[shape] = definition.module
            pieces.append(Piece(definition, text))
    return Linked(tuple(names[entry] for entry in entries), pieces)


def unused_name(name: str, taken: Container[str]) -> str:
    """The name, with a number if it is taken."""
    spelling, number = name, 1
    while spelling in taken:
        number += 1
        spelling = f"{name}_{number}"
    return spelling


def _bound(definition: Definition) -> list[Symbol]:
    return [Symbol(definition.module, name) for name in definition.binds]


def _choose_names(
    entries: Sequence[Symbol], definitions: Sequence[Definition], taken: set[str]
) -> dict[Symbol, str]:
    """Of the symbols that share a name, the first keeps it."""
    names = dict.fromkeys(entries, "")
    spelled = set(taken)
    for definition in definitions:
        names.update(dict.fromkeys(_bound(definition), ""))
        taken |= set(definition.uses) - {symbol.name for symbol in definition.needs}
        spelled.update(re.findall(r"\w+", definition.text))
    rivals = Counter(symbol.name for symbol in names)
    chosen: dict[object, str] = {}
    for symbol in names:
        name = symbol.name
        meaning = name, rivals[name] > 1 and _meaning(symbol)
        if meaning not in chosen:
            chosen[meaning] = unused_name(name, spelled | taken) if name in taken else name
            taken.add(chosen[meaning])
        names[symbol] = chosen[meaning]
    return names


def _meaning(symbol: Symbol) -> object:
    """Equal for two files' symbols if one copy can serve both."""
    own = symbol.module.defining(symbol.name)
    needed = own if all(definition.is_import for definition in own) else reach([symbol])
    return frozenset(definition.shape for definition in needed)
