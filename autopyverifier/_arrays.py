"""Array types, and the arithmetic that the fitting code shares."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


def sigmoid(log_odds: Floats) -> Floats:
    probability: Floats = expit(log_odds)
    return probability


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that lies well between `low` and `high`."""
    middle = low / 2 + high / 2
    for digits in range(1, 17):
        candidate = float(f"{middle:.{digits}g}")
        if low < candidate <= high and abs(candidate - middle) <= (high - low) / 4:
            return candidate
    return high
