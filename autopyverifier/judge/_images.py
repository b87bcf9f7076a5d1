"""Images, as the chat API takes them."""

import base64
import os
from collections.abc import Sequence
from pathlib import Path

from autopyverifier.errors import InputError

Image = str | bytes | os.PathLike[str]
Images = Image | Sequence[Image]

_SIGNATURES = {"png": (0, b"\x89PNG"), "jpeg": (0, b"\xff\xd8\xff"), "gif": (0, b"GIF8")}
_SIGNATURES["webp"] = (8, b"WEBP")


def image_urls(images: Images) -> tuple[str, ...]:
    """A URL is passed on for the server to fetch. A file is sent only if it is an image."""
    several = isinstance(images, list | tuple)
    return tuple(map(_url, images if several else [images]))  # type: ignore[arg-type]


def _url(image: object) -> str:
    if isinstance(image, str) and image.startswith(("http://", "https://", "data:image/")):
        return image
    if isinstance(image, bytes):
        name, data = "The image data", image
    elif isinstance(image, str | os.PathLike):
        name = str(image)[:200]
        try:
            data = Path(image).read_bytes()
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the image {name}. Give a file or a URL.") from error
    else:
        raise InputError(f"An image must be a file, a URL or bytes; got {type(image).__name__}.")
    for kind, (offset, signature) in _SIGNATURES.items():
        if data.startswith(signature, offset):
            return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    raise InputError(f"{name} is not a PNG, JPEG, GIF or WebP image.")
