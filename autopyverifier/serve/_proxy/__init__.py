"""Replies that are the best of N, in three protocols, and a live page that shows the choosing."""

from autopyverifier.serve._proxy._choose import Chooser
from autopyverifier.serve._proxy._routes import Proxy
from autopyverifier.serve._proxy._sampling import Sampling
from autopyverifier.serve._proxy._upstream import Upstream

__all__ = ["Chooser", "Proxy", "Sampling", "Upstream"]
