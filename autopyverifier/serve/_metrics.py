"""What `/metrics` reports. Every label has a fixed set of values, so memory stays flat."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from autopyverifier.verifier import Verdict

_SECONDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        new = self._new
        self.requests = new(Counter, "requests", "Requests answered.", "route", "status")
        self.seconds = new(
            Histogram, "request_seconds", "Time to answer.", "route", buckets=_SECONDS
        )
        self.pending = new(Gauge, "pending_requests", "Requests being worked on.")
        self.judge_errors = new(Counter, "judge_errors", "Rows that the judge failed on.")
        self.completions = new(Counter, "completions", "Best-of-N requests.", "status")
        labels = ("result", "source", "covered")
        self._verdicts = new(Counter, "verdicts", "Verdicts given.", *labels)
        self._task_verdicts = new(Counter, "task_verdicts", "Verdicts by task.", "task", *labels)

    def watch(self, figures: Callable[[], Mapping[str, float]]) -> None:
        """Report a hybrid's own figures, as they stand at each request."""
        for name in figures():
            gauge = self._new(Gauge, f"hybrid_{name}", f"The hybrid's {name}.")
            gauge.set_function(lambda name=name: figures()[name])

    def count(self, verdicts: Iterable[Verdict], task: str | None = None) -> None:
        for verdict in verdicts:
            result = "error" if verdict.error else "pass" if verdict.passed else "fail"
            source = "judge" if verdict.source == "judge" else "code"
            labels = (result, source, str(verdict.covered).lower())
            self._verdicts.labels(*labels).inc()
            if task:
                self._task_verdicts.labels(task, *labels).inc()

    def _new(self, kind: type, name: str, meaning: str, *labels: str, **options: Any) -> Any:
        return kind(name, meaning, labels, "autopyverifier", registry=self.registry, **options)
