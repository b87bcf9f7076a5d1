"""The command line."""

from autopyverifier.cli._app import app, main

__all__ = ["app", "main"]
