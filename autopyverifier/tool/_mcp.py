"""Serve the tool over the Model Context Protocol, on standard input and output."""

import asyncio
import json
from typing import Any

from autopyverifier._version import __version__
from autopyverifier.errors import missing_extra
from autopyverifier.tool._problems import Problems
from autopyverifier.tool._tool import NAME, NO_SUCH_TOOL, refusal


def serve_stdio(problems: Problems) -> None:
    """Return when the client closes standard input."""
    try:
        from mcp import types
        from mcp.server.lowlevel import Server
        from mcp.server.stdio import stdio_server
    except ImportError:
        raise missing_extra("mcp", "The MCP server") from None

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        name, description, schema = problems.definition.values()
        tool = types.Tool(name=name, description=description, input_schema=schema)
        return types.ListToolsResult(tools=[tool])

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name == NAME:
            result = await asyncio.to_thread(problems.check, params.arguments or {})
        else:
            result = refusal(NO_SUCH_TOOL)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=json.dumps(result))],
            structured_content=result,
            is_error=result["error"] is not None,
        )

    async def run() -> None:
        server: Server[Any] = Server(
            "autopyverifier", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool
        )
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())
