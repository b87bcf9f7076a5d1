"""A video file as the steps of a trajectory."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError, missing_extra
from autopyverifier.judge._images import as_png

FRAMES = 16
_LONGEST_SIDE = 768  # Models scale a larger picture down, or charge for it in tiles.


def video_steps(path: str | os.PathLike[str], frames: int = FRAMES) -> list[dict[str, Any]]:
    """Steps for `track` or `step_rewards`: evenly spaced frames, the first and last among them.

    A step's text gives no time or frame number, from which a judge could guess its progress.
    """
    try:
        import av
    except ImportError:
        raise missing_extra("video", "Reading a video") from None
    if not isinstance(frames, int) or frames < 2:
        raise InputError(f"frames must be at least 2; got {frames!r}.")

    def decoded() -> Iterator[Any]:
        with Path(path).open("rb") as file, av.open(file, "r") as container:
            yield from container.decode(video=0)

    try:
        last = sum(1 for _ in decoded()) - 1  # A header's count is often missing or wrong.
        wanted = {round(last * place / (frames - 1)) for place in range(frames)}
        pictures = [_png(frame) for number, frame in enumerate(decoded()) if number in wanted]
    except (OSError, IndexError, av.FFmpegError):
        pictures = []
    if not pictures:
        raise InputError(f"Cannot read the video {path}. Give a file with frames, such as an MP4.")
    return [{"text": "", "images": [picture]} for picture in pictures]


def _png(frame: Any) -> bytes:
    picture = frame.to_image()
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return as_png(picture.rotate(frame.rotation, expand=True))  # Phones record sideways.
