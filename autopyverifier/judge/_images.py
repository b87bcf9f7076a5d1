"""Images, as the chat API takes them."""

import base64
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from autopyverifier.errors import InputError

Image = str | bytes | os.PathLike[str]
Images = Image | Sequence[Image]

_SIGNATURES = {"png": (0, b"\x89PNG"), "jpeg": (0, b"\xff\xd8\xff"), "gif": (0, b"GIF8")}
_SIGNATURES["webp"] = (8, b"WEBP")


class Frame(NamedTuple):
    """An image that came with one step of a trajectory."""

    step: int
    url: str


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
    several = isinstance(images, list | tuple)
    return tuple(map(_url, images if several else [images]))  # type: ignore[arg-type]


def as_png(picture: Any) -> bytes:
    saved = io.BytesIO()
    picture.convert("RGB").save(saved, "PNG")
    return saved.getvalue()


def _url(image: object) -> str:
    if isinstance(image, str) and image.startswith(("http://", "https://", "data:image/")):
        return image
    if hasattr(image, "save") and hasattr(image, "convert"):  # A PIL image.
        image = as_png(image)
    if isinstance(image, bytes):
        name, data = "The image data", image
    elif isinstance(image, str | os.PathLike):
        name = str(image)[:200]
        try:
            data = Path(image).read_bytes()
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the image {name}. Give a file or a URL.") from error
    else:
        raise InputError(
            f"An image must be a file, a URL, bytes or a PIL image; got {type(image).__name__}."
        )
    for kind, (offset, signature) in _SIGNATURES.items():
        if data.startswith(signature, offset):
            return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    raise InputError(f"{name} is not a PNG, JPEG, GIF or WebP image.")
