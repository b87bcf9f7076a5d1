"""Verifiers that are learned from a judge: once for a pool of rows, or all through a stream."""

from autopyverifier.adaptive._distill import Distilled, distill
from autopyverifier.adaptive._hybrid import AdaptiveHybrid

__all__ = ["AdaptiveHybrid", "Distilled", "distill"]
