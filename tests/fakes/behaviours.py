"""How real servers differ. Each behaviour turns a request and a handler into a response."""

import json
from dataclasses import replace

from tests.fakes.protocol import Answer, Raw, Request, completion, error

_VLLM_ONLY = ("continue_final_message", "add_generation_prompt")
THINKING_TOKENS = 300
"""What the reasoning models here spend before they answer."""


def plain(request, handler):
    """Accepts everything, and returns what the handler gives, whatever the token limit."""
    reply = handler(request)
    return reply if isinstance(reply, Raw) else Raw(200, completion(request, Answer.of(reply)))


def _limited(request, handler, edit=None, thinking=0):
    """Like `plain`, but honours the token limit. `edit` changes the completion in place."""
    reply = handler(request)
    if isinstance(reply, Raw):
        return reply
    answer = Answer.of(reply)
    if request.limit and request.limit - thinking < len(answer.tokens):
        kept = answer.tokens[: max(request.limit - thinking, 0)]
        answer = replace(answer, tokens=kept, finish_reason="length")
    body = completion(request, answer)
    if edit:
        edit(body, body["choices"][0])
    return Raw(200, body)


def _without(request, *names, prefill=True):
    body = {name: value for name, value in request.body.items() if name not in names}
    if request.prefill and not prefill:
        body["messages"] = request.messages[:-1]
    return Request(body, request.headers)


def _entries(choice):
    return (choice.get("logprobs") or {}).get("content", [])


def openai(request, handler, cap=20, thinking=0):
    """Refuses unknown parameters, and pads the alternatives with -9999."""
    if unknown := [name for name in _VLLM_ONLY if name in request.body]:
        return error(400, f"Unrecognized request arguments supplied: {', '.join(unknown)}")
    if request.body.get("top_logprobs", 0) > cap:
        return error(400, f"Invalid value for 'top_logprobs': must be less than or equal to {cap}.")

    def edit(body, choice):
        body["usage"]["prompt_tokens_details"] = {"cached_tokens": 7}
        for entry in _entries(choice):
            entry["top_logprobs"].append({"token": "K", "logprob": -9999.0})

    return _limited(_without(request, prefill=False), handler, edit, thinking)


def openai_reasoning(request, handler, efforts=("none", "low", "high")):
    """Gives 5 logprobs and takes a temperature, but only when it does not reason."""
    body = request.body
    if "max_tokens" in body:
        message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return error(400, message, code="unsupported_parameter")
    effort = body.get("reasoning_effort", "low")
    if effort not in efforts:
        message = f"Unsupported value: 'reasoning_effort' does not support '{effort}'."
        return error(400, message, code="unsupported_value")
    for name in ("temperature", "logprobs"):
        if name in body and effort != "none":
            message = f"Unsupported value: '{name}' is not supported with this model."
            return error(400, message, code="unsupported_value", param=name)
    return openai(request, handler, 5, 0 if effort == "none" else THINKING_TOKENS)


def openai_always_reasoning(request, handler):
    return openai_reasoning(request, handler, efforts=("low", "high"))


def vllm(request, handler, edit=None, cap=20):
    """Continues a prefill only when both of its flags say so."""
    if (asked := request.body.get("top_logprobs", 0)) > cap:
        message = f"Requested sample logprobs of {asked}, which is greater than max allowed: {cap}"
        return Raw(400, {"object": "error", "message": message, "code": 400})
    continues = [request.body.get(name) for name in _VLLM_ONLY] == [True, False]
    return _limited(_without(request, prefill=continues), handler, edit)


def vllm_reasoning_parser(request, handler):
    """Files the whole answer under `reasoning_content`."""

    def edit(body, choice):
        message = choice["message"]
        message["reasoning_content"], message["content"] = message["content"], None

    return vllm(request, handler, edit)


def llama_cpp(request, handler, n_ctx=8192):
    """Repeats the prefill in `content` but not in the logprobs, and has a context size."""
    if (size := len(request.text) // 4) > n_ctx:
        message = f"request ({size} tokens) exceeds the available context size ({n_ctx} tokens)"
        kind = "exceed_context_size_error"
        return error(400, message, type=kind, n_prompt_tokens=size, n_ctx=n_ctx)

    def edit(body, choice):
        choice["message"]["content"] = request.prefill + (choice["message"]["content"] or "")

    return _limited(request, handler, edit)


def ollama(request, handler, n_ctx=4096, fingerprint="fp_ollama"):
    """Ignores `max_completion_tokens`, and silently shortens a prompt that does not fit."""
    if request.body.get("top_logprobs", 0) > 20:
        return error(400, "top_logprobs must be between 0 and 20")
    request = _without(request, "max_completion_tokens")
    while len(request.text) // 4 > n_ctx:
        droppable = [m for m in request.messages[:-1] if m["role"] != "system"]
        if not droppable:
            break
        request.body["messages"] = [m for m in request.messages if m is not droppable[0]]

    def edit(body, choice):
        body["system_fingerprint"] = fingerprint
        body["usage"]["prompt_tokens"] = min(body["usage"]["prompt_tokens"], n_ctx)

    return _limited(request, handler, edit)


def openai_forbidding_logprobs(request, handler):
    """o4-mini and gpt-5-nano, which refuse them with status 403."""
    if request.body.get("logprobs"):
        message = "You are not allowed to request logprobs from this model"
        return error(403, message, type="invalid_request_error", param=None, code=None)
    return openai_always_reasoning(request, handler)


def openrouter(request, handler):
    """Its provider refuses a prefill, and the provider's words are JSON text in the metadata."""
    if request.prefill:
        cause = {"error": {"message": "This model does not support assistant message prefill."}}
        metadata = {"raw": json.dumps(cause), "provider_name": "Anthropic"}
        return error(400, "Provider returned error", code=400, metadata=metadata)
    return no_logprobs(request, handler)


def deepseek(request, handler):
    """Thinks first, out of the same budget, and gives only logprobs of 0 and -9999."""

    def edit(body, choice):
        body["usage"]["prompt_cache_hit_tokens"] = 7
        choice["message"]["reasoning_content"] = "Let me think about this."
        for entry in _entries(choice):
            entry["logprob"] = 0.0
            entry["top_logprobs"].append({"token": "K"})
            for other in entry["top_logprobs"]:
                other["logprob"] = 0.0 if other["token"] == entry["token"] else -9999.0

    return _limited(_without(request, prefill=False), handler, edit, THINKING_TOKENS)


def gemini(request, handler):
    """Refuses logprobs and unknown names, in an error body that is an array."""
    for name in ("logprobs", "seed", *_VLLM_ONLY):
        if name in request.body:
            message = f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.'
            return Raw(400, [{"error": {"code": 400, "message": message}}])
    return _limited(request, handler)


def no_logprobs(request, handler):
    """Anthropic's endpoint, OpenRouter and `transformers serve`: 200, and no logprobs."""
    return _limited(_without(request, "logprobs", "top_logprobs"), handler)


WITH_LOGPROBS = (openai, openai_reasoning, vllm, vllm_reasoning_parser, llama_cpp, ollama)
WITHOUT_LOGPROBS = (
    openai_always_reasoning,
    openai_forbidding_logprobs,
    deepseek,
    gemini,
    openrouter,
    no_logprobs,
)
