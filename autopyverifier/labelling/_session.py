"""One sitting at the page: what it shows, and what each of its keys does."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError, RunError
from autopyverifier.labelling._book import BY_PERSON, Book
from autopyverifier.labelling._picking import Picker
from autopyverifier.rows import counted
from autopyverifier.verifier import Verifier

Relearn = Callable[[], Verifier]


class Session:
    """Its methods may be called from any thread."""

    def __init__(
        self, book: Book, out: Path, verifier: Verifier | None, task: str, relearn: Relearn
    ) -> None:
        self._book, self._out, self._task, self._relearn = book, out, task, relearn
        self._lock = threading.RLock()
        self._skipped: set[str] = set()
        self._steps = [key for key in book.added if self._was_offered(key)]
        """The rows that were labelled or skipped, oldest first."""
        self._again: tuple[str, str] | None = None
        """A row whose label was undone. It is offered again, in the same way."""
        self._is_learning = False
        self._news = ""
        self._use(verifier, Picker(book, verifier))

    def state(self) -> dict[str, Any]:
        """All that the page shows. The verdict on a row is not in it until the row is labelled."""
        with self._lock:
            offer = self._offer()
            return {
                "task": self._task,
                "row": self._shown(offer[0]) if offer else None,
                "last": self._outcome(self._steps[-1]) if self._steps else "",
                "labelled": self._book.count(*BY_PERSON),
                "out": str(self._out),
                "advice": self._advice(),
                "is_learning": self._is_learning,
                "news": self._news,
            }

    def label(self, key: str, label: int | None) -> None:
        """Label the row on offer and save it at once, or, given None, skip it."""
        with self._lock:
            offer = self._offer()
            if offer is None or offer[0] != key:
                raise InputError("That row was no longer on offer, so its label was not saved.")
            if label is None:
                self._skipped.add(key)
            else:
                self._book.give(key, label, offer[1])
                self._save(undo=lambda: self._book.added.pop(key))
            self._steps.append(key)
            self._again = None

    def undo(self) -> None:
        with self._lock:
            if not self._steps:
                raise InputError("There is nothing to undo.")
            key = self._steps[-1]
            self._again = None
            self._skipped.discard(key)
            if entry := self._book.added.pop(key, None):
                self._save(undo=lambda: self._book.added.update({key: entry}))
                self._again = key, entry.source
            self._steps.pop()

    def relearn(self) -> None:
        """Start learning from the labels so far. Labelling goes on meanwhile."""
        with self._lock:
            if not self._is_learning:
                self._book.save(self._out)
                self._is_learning, self._news = True, "Learning from the labels so far."
                threading.Thread(target=self._learn, daemon=True).start()

    def _learn(self) -> None:
        news = "Learning failed: the terminal has the details."
        try:
            with self._relearn() as verifier:
                picker = Picker(self._book, verifier)
            with self._lock:
                self._again = self._offer()  # The row on the screen stays there.
                self._use(verifier, picker)
            news = f"Learned {verifier.path}."
            if card := verifier.typed_card:
                news += (
                    f" Its macro-F1 on held-out rows is {card.held_out['macro_f1']['value']:.3f}."
                )
        except (InputError, RunError) as error:
            news = f"Nothing was learned. {error}"
        finally:
            with self._lock:
                self._is_learning, self._news = False, news

    def _use(self, verifier: Verifier | None, picker: Picker) -> None:
        self._picker = picker
        self._card = verifier.typed_card if verifier and not verifier.stale else None
        self._random_before = self._book.count("random")

    def _offer(self) -> tuple[str, str] | None:
        return self._again or next(self._picker.offers(self._skipped), None)

    def _save(self, undo: Callable[[], object]) -> None:
        try:
            self._book.save(self._out)
        except InputError:
            undo()
            raise

    def _was_offered(self, key: str) -> bool:
        return key in self._book.data and self._book.added[key].source in BY_PERSON

    def _shown(self, key: str) -> dict[str, Any]:
        row = self._book.data[key].row
        texts = {"query": row.query, "output": row.output, "where": row.where}
        return {"key": key, "context": row.context, **texts}

    def _outcome(self, key: str) -> str:
        entry = self._book.current(key)
        if key in self._skipped:
            return f"You skipped {entry.row.where}."
        parts = [f"You called {entry.row.where} {_word(entry.label)}."]
        if entry.judge_label is not None:
            parts.append(f"The judge called it {_word(entry.judge_label)}.")
        verdict = self._picker.verdicts.get(key)
        if verdict is not None and verdict.error:
            parts.append(f"The verifier gave no verdict: {verdict.error}")
        elif verdict is not None:
            how = "covered" if verdict.covered else "a guess"
            parts.append(
                f"The verifier called it {_word(verdict.passed)} ({how}). {verdict.reason}"
            )
        return " ".join(parts)

    def _advice(self) -> str:
        if self._card is None:
            return "No card says yet how many labels the error bound needs."
        bound = self._card.bound
        if bound.sure_pass is not None or bound.sure_fail is not None:
            covered = self._card.held_out["coverage"]["value"]
            return f"The bound has enough labels to cover {covered:.0%} of rows."
        if bound.labels_needed is None:
            return "The bound covers nothing, and the labels so far do not show that more would."
        since = self._book.count("random") - self._random_before
        left = bound.labels_needed - self._card.rows.labelled - since
        if left <= 0:
            return "The bound may now have enough labels: relearn to see."
        return f"The bound needs roughly {counted(left, 'more label')} of random rows."


def _word(label: int | None) -> str:
    return "good" if label else "bad"
