"""A video file as the steps of a trajectory."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autopyverifier.errors import InputError, missing_extra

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
    import av
    import numpy as np

    scale = min(1.0, _LONGEST_SIDE / max(frame.width, frame.height))
    width, height = round(frame.width * scale), round(frame.height * scale)
    pixels = frame.to_ndarray(width=width, height=height, format="rgb24")
    upright = np.rot90(pixels, round(frame.rotation / 90))  # Phones record sideways.
    picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(upright, np.uint8), format="rgb24")
    encoder = av.CodecContext.create("png", "w")
    encoder.width, encoder.height, encoder.pix_fmt = picture.width, picture.height, "rgb24"
    packets = [*encoder.encode(picture), *encoder.encode(None)]
    return b"".join(map(bytes, packets))
