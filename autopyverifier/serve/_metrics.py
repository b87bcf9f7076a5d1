"""What `/metrics` reports. Every label has a fixed set of values, so memory stays flat."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from autopyverifier.verifier import Verdict

_SECONDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "autopyverifier_requests", "Requests answered.", ("route", "status"), registry=registry
        )
        self.seconds = Histogram(
            "autopyverifier_request_seconds",
            "Time to answer a request.",
            ("route",),
            registry=registry,
            buckets=_SECONDS,
        )
        self.pending = Gauge(
            "autopyverifier_pending_requests", "Requests being worked on.", registry=registry
        )
        self.judge_errors = Counter(
            "autopyverifier_judge_errors", "Rows that the judge failed on.", registry=registry
        )
        self.completions = Counter(
            "autopyverifier_completions", "Best-of-N requests.", ("status",), registry=registry
        )
        self._verdicts = Counter(
            "autopyverifier_verdicts",
            "Verdicts given.",
            ("result", "source", "covered"),
            registry=registry,
        )
        self._task_verdicts = Counter(
            "autopyverifier_task_verdicts",
            "Verdicts given, by task.",
            ("task", "result", "source", "covered"),
            registry=registry,
        )

    def watch(self, figures: Callable[[], Mapping[str, float]]) -> None:
        """Report a hybrid's own figures, as they stand at each request."""

        def read(name: str) -> float:
            return figures()[name]

        for name in figures():
            meaning = f"The hybrid's {name.replace('_', ' ')}."
            gauge = Gauge(f"autopyverifier_hybrid_{name}", meaning, registry=self.registry)
            gauge.set_function(partial(read, name))

    def count(self, verdicts: Iterable[Verdict], task: str | None = None) -> None:
        for verdict in verdicts:
            result = "error" if verdict.error else "pass" if verdict.passed else "fail"
            source = "judge" if verdict.source == "judge" else "code"
            labels = (result, source, str(verdict.covered).lower())
            self._verdicts.labels(*labels).inc()
            if task:
                self._task_verdicts.labels(task, *labels).inc()
