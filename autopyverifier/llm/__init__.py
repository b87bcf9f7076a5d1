"""The one model client: server differences, retries, a shared reply cache and token counts."""

from autopyverifier.llm._client import Client
from autopyverifier.llm._database import Database
from autopyverifier.llm._errors import ContextOverflow, ModelError, ModelOutage, ModelSetupError
from autopyverifier.llm._reply import Message, Reply, Token, Usage, with_text
from autopyverifier.llm._workers import PerProcess, Workers, in_order, map_in_order

__all__ = [
    "Client",
    "ContextOverflow",
    "Database",
    "Message",
    "ModelError",
    "ModelOutage",
    "ModelSetupError",
    "PerProcess",
    "Reply",
    "Token",
    "Usage",
    "Workers",
    "in_order",
    "map_in_order",
    "with_text",
]
