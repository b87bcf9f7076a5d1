"""Verdicts and rewards over HTTP. The interface is the `serve` command and its routes."""
