"""A metric for DSPy's evaluators and optimisers, GEPA included."""

from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.integrations._reward import Layer, Source
from autopyverifier.integrations._rollouts import Rollout

__all__ = ["metric"]

_WORKING = ("reasoning", "trajectory")


class Metric(Layer):
    """A metric on the prediction's field `output`, by default its only answer field.

    It gives a number to evaluators, a bool to bootstrapping, and a score with feedback to GEPA.
    """

    is_trainer = False

    def __init__(self, verifier: Source, *, output: str | None = None, **options: Any) -> None:
        super().__init__(verifier, **options)
        self._output = output

    def __call__(
        self,
        example: Any,
        prediction: Any,
        trace: Any = None,
        pred_name: str | None = None,
        pred_trace: Any = None,
    ) -> Any:
        [result] = self.reward.score([self._rollout(example, prediction)])
        verdict = result.verdict
        if pred_name is not None:
            from dspy import Prediction

            outcome = {True: "Passed.", False: "Failed.", None: "No verdict."}[verdict.passed]
            feedback = f"{outcome} {verdict.error or verdict.reason}"
            return Prediction(score=result.value, feedback=feedback)
        # With a trace, truth decides whether it becomes a demonstration, and 0.1 is true.
        return result.value if trace is None else bool(verdict.passed)

    def _rollout(self, example: Any, prediction: Any) -> Rollout:
        columns, field = dict(example.items()), self._find_output(list(prediction.keys()))
        learned = self.reward.columns
        named = learned.reference in columns or "reference" in columns
        reference = None if named else columns.get(field)
        try:
            inputs = dict(example.inputs().items())
        except ValueError:  # No inputs are marked, so the query is found by its name.
            inputs = {}
        inputs = {name: value for name, value in inputs.items() if name not in learned.context}
        query = next(iter(inputs.values())) if len(inputs) == 1 else inputs
        return Rollout(query, prediction[field], reference, columns)

    def _find_output(self, fields: list[str]) -> str:
        wanted = self._output or self.reward.columns.output
        if wanted in fields:
            return wanted
        answers = [field for field in fields if field not in _WORKING]
        if len(answers) == 1 and not self._output:
            return answers[0]
        raise InputError(
            f"The prediction has the fields {', '.join(fields)}. "
            'Name the one to verify: metric(verifier, output="NAME").'
        )


metric = Metric
