"""Replies in the two protocols that coding agents speak."""

import json

from tests.fakes.protocol import Raw

THINKING = {"type": "thinking", "thinking": "Let me see.", "signature": "c2lnbmVk"}
REDACTED = {"type": "redacted_thinking", "data": "b3BhcXVl"}
REASONING = {
    "type": "reasoning",
    "id": "rs_1",
    "summary": [{"type": "summary_text", "text": "Let me see."}],
    "encrypted_content": "ZW5jcnlwdGVk",
}


def message(text, *calls, number=0):
    """Anthropic's reply. Each call is a tool's name and its input."""
    uses = [
        {"type": "tool_use", "id": f"toolu_{number}_{place}", "name": name, "input": given}
        for place, (name, given) in enumerate(calls)
    ]
    body = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [THINKING, REDACTED, {"type": "text", "text": text}, *uses],
        "stop_reason": "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 2},
        "not_invented_yet": number,
    }
    return Raw(200, body)


def response(text, *calls, number=0):
    """OpenAI's reply. A call whose input is text is a custom tool's."""
    part = {"type": "output_text", "text": text, "annotations": []}
    said = {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}
    output = [REASONING, said | {"status": "completed"}]
    for place, (name, given) in enumerate(calls):
        call = {"id": f"fc_{number}_{place}", "call_id": f"call_{number}_{place}", "name": name}
        if isinstance(given, str):
            output.append({"type": "custom_tool_call", **call, "input": given})
        else:
            output.append({"type": "function_call", **call, "arguments": json.dumps(given)})
    body = {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "status": "completed",
        "output": output,
        "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15},
        "not_invented_yet": number,
    }
    return Raw(200, body)
