"""Images, as the chat API takes them."""

import base64
import io
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError

Image = str | bytes | os.PathLike[str]
Images = Image | Sequence[Image]

_KINDS = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|.{8}(?P<webp>WEBP)", re.S
)


def images_in(content: Any) -> list[Any]:
    """The images among the parts of a message, as OpenAI, Anthropic and Hugging Face write them."""
    match content:
        case [*parts]:
            return [image for part in parts for image in images_in(part)]
        case {"type": "tool_result", "content": parts}:
            return images_in(parts)
        case {"type": "image", "source": {"media_type": kind, "data": data}}:
            return [f"data:{kind};base64,{data}"]
        case {"image_url": {"url": url}} | {"image_url": str(url)}:
            return [url]
        case {"type": "image", "source": {"url": url}} | {"type": "image", "url": str(url)}:
            return [url]
        case {"type": "image", "image": image} if image is not None:
            return [image]
    return []


def image_urls(images: Images) -> tuple[str, ...]:
    """A URL is passed on for the server to fetch. A file is sent only if it is an image."""
    return tuple(map(_url, images)) if isinstance(images, list | tuple) else (_url(images),)


def as_png(picture: Any) -> bytes:
    saved = io.BytesIO()
    picture.convert("RGB").save(saved, "PNG")
    return saved.getvalue()


def _url(image: Any) -> str:
    if isinstance(image, str) and image.startswith(("http://", "https://", "data:image/")):
        return image
    data = as_png(image) if hasattr(image, "convert") else image
    with suppress(OSError, TypeError, ValueError):
        data = data if isinstance(data, bytes) else Path(data).read_bytes()
        if kind := _KINDS.match(data):
            return f"data:image/{kind.lastgroup};base64,{base64.b64encode(data).decode()}"
    raise InputError(
        f"Cannot read the image {image!s:.200}: it is missing, or is not a PNG, JPEG, GIF or WebP. "
        "Give a file, a URL, bytes or a PIL image."
    )
