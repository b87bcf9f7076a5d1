"""One sitting at the page: what each of its tabs shows, and what each of its keys does."""

import threading
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from autopyverifier.errors import InputError, RunError
from autopyverifier.labelling._picking import Picker
from autopyverifier.labelling._relearn import relearn

_NO_ROW = ("", "")


class _Step(NamedTuple):
    """The latest thing that was done to a row."""

    source: str
    is_skip: bool = False
    tab: int = 0
    time: int = 0


class Session:
    """Used from one thread, it learns in another. A tab is known by the time when it opened."""

    def __init__(self, picker: Picker, out: Path, task: str, notify: Callable[[str], None]) -> None:
        self._picker, self._out, self._task, self._notify = picker, out, task, notify
        self._book = book = picker.book
        self._clock = count(1)
        self._steps = {
            key: _Step(book.source(key))
            for key in book.lines
            if key in book.rows and book.source(key) in ("picked", "random")
        }
        self._on_screen: dict[int, tuple[str, str]] = {}
        """Each tab's row, and how it was chosen. Only that tab's own action changes it."""
        self._is_learning = False
        self._news = ""

    def open_tab(self) -> int:
        tab = next(self._clock)
        self._move_on(tab)
        return tab

    def view(self, tab: int) -> dict[str, Any]:
        """All that the tab shows. The verdict on a row is not in it until the row is labelled."""
        book, picker, last, skipped = self._book, self._picker, self._last(tab), self._skipped()
        key, _ = self._on_screen.get(tab, _NO_ROW)
        counts = book.counts()
        return {
            "task": self._task,
            "key": key,
            "row": book.rows.get(key),
            "last": book.rows.get(last),
            "line": last not in skipped and book.lines.get(last),
            "verdict": picker.verdicts.get(last),
            "labelled": counts["picked"] + counts["random"],
            "skipped": len(skipped),
            "left": sum(map(book.is_open, book.rows.keys() - skipped)),
            "out": self._out,
            "card": picker.verifier and picker.verifier.typed_card,
            "random_since": counts["random"] - picker.random_before,
            "is_learning": self._is_learning,
            "news": self._news,
        }

    def label(self, tab: int, key: str, label: int | None) -> None:
        """Label the row on the screen and save it at once, or, given None, skip it."""
        shown, source = self._on_screen.get(tab, _NO_ROW)
        if not shown or key != shown:
            raise InputError("That row was no longer on offer.")
        with self._book.changing(self._out):
            if not self._book.is_open(key):
                self._move_on(tab)
                raise InputError("That row has been labelled elsewhere. This is the next.")
            if label is not None:
                self._book.give(key, label, source)
        self._steps.pop(key, None)
        self._steps[key] = _Step(source, label is None, tab, next(self._clock))
        self._move_on(tab)

    def undo(self, tab: int) -> None:
        key = self._last(tab)
        if not key:
            raise InputError("There is nothing to undo.")
        if not self._steps[key].is_skip:
            with self._book.changing(self._out):
                self._book.withdraw(key)
        self._on_screen[tab] = key, self._steps.pop(key).source

    def relearn(self) -> None:
        """Start learning from the labels so far. Labelling goes on meanwhile."""
        if not self._is_learning:
            self._is_learning, self._news = True, "Learning from the labels so far."
            threading.Thread(target=self._learn, daemon=True).start()

    def _learn(self) -> None:
        news = "Learning failed: the terminal has the details."
        try:
            self._picker, news = relearn(self._picker, self._out, self._task, self._notify)
        except (InputError, RunError) as error:
            news = f"Nothing was learned. {error}"
        finally:
            self._news, self._is_learning = news, False

    def _skipped(self) -> set[str]:
        return {key for key, step in self._steps.items() if step.is_skip}

    def _move_on(self, tab: int) -> None:
        self._on_screen[tab] = next(self._picker.offers(self._skipped()), _NO_ROW)

    def _last(self, tab: int) -> str:
        """The row to undo. A tab may undo its own steps, and those from before it opened."""
        steps = reversed(self._steps.items())
        return next((key for key, step in steps if step.tab == tab or step.time < tab), "")
