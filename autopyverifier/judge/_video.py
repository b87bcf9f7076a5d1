"""A video file as the steps of a trajectory."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autopyverifier.errors import InputError, missing_extra
from autopyverifier.judge._images import as_png

if TYPE_CHECKING:
    from av import VideoFrame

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
    try:
        pictures = [_png(frame) for frame in _sample(Path(path), frames)]
    except (OSError, av.FFmpegError) as error:
        raise InputError(
            f"Cannot read the video {path} ({error.strerror}). Give a file such as an MP4."
        ) from error
    if not pictures:
        raise InputError(f"{path} holds no video frames. Give a file such as an MP4.")
    return [{"text": "", "images": [picture]} for picture in pictures]


def _sample(path: Path, count: int) -> Iterator["VideoFrame"]:
    """Frames are counted by decoding them: a header's count is often missing or wrong."""
    last = sum(1 for _ in _decode(path)) - 1
    wanted = {round(last * place / (count - 1)) for place in range(count)}
    for number, frame in enumerate(_decode(path)):
        if number in wanted:
            yield frame


def _decode(path: Path) -> Iterator["VideoFrame"]:
    import av

    with path.open("rb") as file, av.open(file, "r") as container:
        for stream in container.streams.video[:1]:
            yield from container.decode(stream)


def _png(frame: "VideoFrame") -> bytes:
    picture = frame.to_image()  # type: ignore[no-untyped-call]
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return as_png(picture.rotate(frame.rotation, expand=True))  # Phones record sideways.
