"""Earlier names, until their users have moved."""
# mypy: ignore-errors

from autopyverifier.hybrid._hybrid import Hybrid, as_hybrid
from autopyverifier.hybrid._policy import Case
from autopyverifier.rows import content

BaseHybrid, fingerprint = Hybrid, content
Hybrid.router = property(lambda self: self)
Hybrid.blend = property(lambda self: self.calibration)
Hybrid.route_batch = Hybrid.settle
Hybrid.doubting_passes = lambda self: self
Hybrid.second_opinion = lambda self, row, case, said: self._calibration.weigh(case, said)


class _Alone(type):
    def __instancecheck__(cls, hybrid):
        return not hybrid.has_judge

    def __call__(cls, verifier):
        return as_hybrid(verifier)


class CodeAlone(metaclass=_Alone):
    pass


def Routed(verdict, code, judged=None):
    case = Case(None, code, judged=judged)
    case.verdict = verdict
    return case


def split_by_task(hybrid):
    return (hybrid.verifier.by, hybrid.tasks()) if hybrid.verifier.by else None
