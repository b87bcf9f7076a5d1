"""Value-Order Correlation of a vision model on drawn clips, each played forwards and backwards.

    python benchmarks/video_progress.py --model NAME --base-url URL

A judge that sees progress scores near +1 forwards and near -1 backwards. One that only counts the
steps scores the same both ways.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import av
from PIL import Image, ImageDraw

from autopyverifier.judge import Judge, video_steps

SIDE = 256
LENGTH = 21
# A small vision model keeps to a scale of letters only if they are offered as choices.
CRITERIA = {
    "done": "Does the latest picture show the task done?\nA. Yes\nB. No\nAnswer with the letter."
}

Scene = Callable[[ImageDraw.ImageDraw, float], None]


def ball(draw: ImageDraw.ImageDraw, done: float) -> None:
    draw.rectangle((160, 88, 240, 168), outline="green", width=8)
    left = 10 + 165 * done
    draw.ellipse((left, 103, left + 50, 153), fill="red")


def glass(draw: ImageDraw.ImageDraw, done: float) -> None:
    draw.rectangle((78, 220 - 175 * done, 178, 220), fill="royalblue")
    draw.line([(78, 40), (78, 220), (178, 220), (178, 40)], fill="black", width=6)


def tower(draw: ImageDraw.ImageDraw, done: float) -> None:
    colours = ["red", "orange", "green", "blue", "purple"]
    for level, colour in enumerate(colours):
        if level <= done * (len(colours) - 1):
            left, top = 10, 200 - 42 * level
        else:
            left, top = 10 + 49 * level, 200
        draw.rectangle((left, top, left + 40, top + 40), fill=colour, outline="black")


CLIPS: dict[str, Scene] = {
    "Move the red ball into the green box.": ball,
    "Fill the glass with blue water.": glass,
    "Stack all the blocks into one tower.": tower,
}


def film(path: Path, scene: Scene, moments: list[float]) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=10, width=SIDE, height=SIDE)
        for done in moments:
            picture = Image.new("RGB", (SIDE, SIDE), "white")
            scene(ImageDraw.Draw(picture), done)
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode(None))


def shown(value: float | None) -> str:
    return "none" if value is None else f"{value:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--frames", type=int, default=5)
    parser.add_argument("--earlier-frames", type=int, default=1)
    flags = parser.parse_args()
    judge = Judge(
        flags.model, base_url=flags.base_url, criteria=CRITERIA, granularity=2, concurrency=1
    )
    forwards = [number / (LENGTH - 1) for number in range(LENGTH)]
    print("| Clip | Played | Scores | VOC |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clip.mp4"
        for query, scene in CLIPS.items():
            for way, moments in [("forwards", forwards), ("backwards", forwards[::-1])]:
                film(path, scene, moments)
                steps = video_steps(path, flags.frames)
                tracker = judge.track(query, steps, earlier_frames=flags.earlier_frames)
                scores = ", ".join(map(shown, tracker.scores))
                print(f"| {query} | {way} | {scores} | {shown(tracker.voc)} |", flush=True)


if __name__ == "__main__":
    main()
