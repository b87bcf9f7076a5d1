"""The one model client: server differences, retries, a shared reply cache and token counts."""

from autopyverifier.llm._client import Client
from autopyverifier.llm._errors import ContextOverflow, ModelError, ModelSetupError
from autopyverifier.llm._reply import Message, Reply, Token, Usage

__all__ = [
    "Client",
    "ContextOverflow",
    "Message",
    "ModelError",
    "ModelSetupError",
    "Reply",
    "Token",
    "Usage",
]
