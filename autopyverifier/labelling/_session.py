"""One sitting at the page: what each of its tabs shows, and what each of its keys does."""

import threading
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from autopyverifier.errors import InputError, RunError
from autopyverifier.labelling._book import OFFERED
from autopyverifier.labelling._picking import Picker
from autopyverifier.labelling._relearn import relearn


class _Step(NamedTuple):
    """A row that was labelled or skipped."""

    time: int
    tab: int
    key: str
    source: str


class Session:
    """Its methods may be called from any thread. A tab is known by the time at which it opened."""

    def __init__(self, picker: Picker, out: Path, task: str, notify: Callable[[str], None]) -> None:
        self._picker, self._book = picker, picker.book
        self._out, self._task, self._notify = out, task, notify
        self._lock = threading.RLock()
        self._clock = count(1)
        self._steps = [
            _Step(0, 0, key, self._book.source(key))
            for key in self._book.lines
            if key in self._book.rows and self._book.source(key) in OFFERED
        ]
        self._skipped: set[str] = set()
        self._on_screen: dict[int, tuple[str, str] | None] = {}
        """Each tab's row, and how it was chosen. Only that tab's own action changes it."""
        self._random_before = self._book.counts()["random"]
        self._is_learning = False
        self._news = ""

    def open_tab(self) -> int:
        with self._lock:
            tab = next(self._clock)
            self._move_on(tab)
            return tab

    def view(self, tab: int) -> dict[str, Any]:
        """All that the tab shows. The verdict on a row is not in it until the row is labelled."""
        with self._lock:
            book, last = self._book, self._last_step(tab)
            key, _ = self._on_screen.get(tab) or ("", "")
            counts = book.counts()
            return {
                "task": self._task,
                "key": key,
                "row": book.rows.get(key),
                "last": last and book.rows[last.key],
                "line": last and last.key not in self._skipped and book.lines.get(last.key),
                "verdict": last and self._picker.verdicts.get(last.key),
                "labelled": counts["picked"] + counts["random"],
                "skipped": len(self._skipped),
                "left": sum(map(book.is_open, book.rows.keys() - self._skipped)),
                "out": self._out,
                "card": self._picker.verifier and self._picker.verifier.typed_card,
                "random_since": counts["random"] - self._random_before,
                "is_learning": self._is_learning,
                "news": self._news,
            }

    def label(self, tab: int, key: str, label: int | None) -> None:
        """Label the row on the screen and save it at once, or, given None, skip it."""
        with self._lock:
            offer = self._on_screen.get(tab)
            if offer is None or offer[0] != key:
                raise InputError("That row was no longer on offer.")
            with self._book.changing(self._out):
                if not self._book.is_open(key):
                    self._move_on(tab)
                    raise InputError("That row has been labelled elsewhere. This is the next.")
                if label is not None:
                    self._book.give(key, label, offer[1])
            self._skipped = self._skipped | {key} if label is None else self._skipped - {key}
            self._steps.append(_Step(next(self._clock), tab, *offer))
            self._move_on(tab)

    def undo(self, tab: int) -> None:
        with self._lock:
            step = self._last_step(tab)
            if step is None:
                raise InputError("There is nothing to undo.")
            with self._book.changing(self._out):
                if step.key not in self._skipped:
                    self._book.withdraw(step.key)
            self._skipped.discard(step.key)
            self._steps.remove(step)
            self._on_screen[tab] = step.key, step.source

    def relearn(self) -> None:
        """Start learning from the labels so far. Labelling goes on meanwhile."""
        with self._lock:
            if not self._is_learning:
                self._is_learning, self._news = True, "Learning from the labels so far."
                threading.Thread(target=self._learn, daemon=True).start()

    def _learn(self) -> None:
        picker, news = self._picker, "Learning failed: the terminal has the details."
        try:
            picker, news = relearn(picker, self._out, self._task, self._notify)
        except (InputError, RunError) as error:
            news = f"Nothing was learned. {error}"
        finally:
            with self._lock:
                if picker is not self._picker:
                    self._picker, self._random_before = picker, self._book.counts()["random"]
                self._is_learning, self._news = False, news

    def _move_on(self, tab: int) -> None:
        self._on_screen[tab] = next(self._picker.offers(self._skipped), None)

    def _last_step(self, tab: int) -> _Step | None:
        """A tab may undo its own steps, and those from before it opened, on a row's latest only."""
        latest = {step.key: step for step in self._steps}
        own = (step for step in reversed(self._steps) if step.tab == tab or step.time < tab)
        return next((step for step in own if latest[step.key] is step), None)
