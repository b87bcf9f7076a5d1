import base64
import io
import json
import sys

import av
import pytest
from PIL import Image

from autopyverifier import InputError
from autopyverifier.integrations import step_rewards
from autopyverifier.judge import Judge, video_steps
from tests.docs import fences
from tests.fakes import scoring


def grey(level, size=(32, 16)):
    return Image.new("RGB", size, (level,) * 3)


def png(level):
    saved = io.BytesIO()
    grey(level).save(saved, "PNG")
    return saved.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))


def levels(request):
    """The grey level of each image in a prompt."""
    parts = request.messages[1]["content"]
    urls = [part["image_url"]["url"] for part in parts if "image_url" in part]
    return [opened(base64.b64decode(url.partition(",")[2])).getpixel((0, 0))[0] for url in urls]


@pytest.fixture
def judge(server):
    """Its score is the brightness of the last image that it is shown."""
    server.handler = scoring(lambda output, request: levels(request)[-1] / 250)
    return Judge("m", concurrency=1)


def write_video(path, shades, codec="mpeg4", size=(32, 16), rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=10, width=size[0], height=size[1])
        if rotation:
            stream.set_display_rotation(rotation)
        for shade in shades:
            container.mux(stream.encode(av.VideoFrame.from_image(grey(shade, size))))
        container.mux(stream.encode(None))
    return path


@pytest.mark.parametrize(
    ("earlier", "last"), [(0, [60]), (1, [10, 60]), (3, [10, 40, 50, 60]), (9, range(10, 70, 10))]
)
def test_a_step_shows_its_images_the_first_and_the_latest_but_no_later_one(
    judge, server, earlier, last
):
    steps = [{"text": "Moved.", "images": [png(level)]} for level in range(10, 70, 10)]
    tracker = judge.track("q", steps, images=png(255), earlier_frames=earlier)
    assert tracker.scores == pytest.approx([level / 250 for level in range(10, 70, 10)])
    assert levels(server.requests[-1]) == [255, *last]


def test_images_are_read_from_each_form_of_step(judge, server, tmp_path):
    (tmp_path / "frame.png").write_bytes(png(10))
    data = base64.b64encode(png(20)).decode()
    url = f"data:image/png;base64,{data}"
    source = {"type": "base64", "media_type": "image/png", "data": data}
    parts = [
        {"type": "image_url", "image_url": {"url": url}},
        {"type": "input_image", "image_url": url},
        {"type": "tool_result", "content": [{"type": "image", "source": source}]},
        {"type": "image", "image": grey(30)},
    ]
    tracker = judge.track("q", earlier_frames=0)
    tracker.update("Moved.", images=tmp_path / "frame.png")
    for part in parts:
        tracker.update({"role": "user", "content": [part]})
    assert [levels(request) for request in server.requests] == [[10], [20], [20], [20], [30]]
    assert not any(data in request.text for request in server.requests)


def test_step_rewards_take_pictures(judge, server):
    steps = [{"images": grey(level)} for level in (50, 200, 100)]
    assert step_rewards(judge, "q", steps, earlier_frames=1) == pytest.approx([0.2, 0.6, -0.4])
    assert levels(server.requests[-1]) == [50, 100]


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "mpeg4"), ("a.webm", "libvpx")])
def test_frames_are_evenly_spaced_from_first_to_last(tmp_path, name, codec):
    video = write_video(tmp_path / name, range(0, 250, 10), codec)
    found = [opened(step["images"][0]).getpixel((0, 0))[0] for step in video_steps(video, 5)]
    assert found == pytest.approx([0, 60, 120, 180, 240], abs=4)
    assert len(video_steps(video, 100)) == 25


@pytest.mark.skipif(
    not hasattr(av.VideoStream, "set_display_rotation"), reason="this PyAV cannot write a rotation"
)
def test_a_large_sideways_video_is_scaled_and_turned(tmp_path):
    video = write_video(tmp_path / "phone.mp4", [0, 9], size=(1536, 64), rotation=90)
    assert opened(video_steps(video)[0]["images"][0]).size == (32, 768)


def test_the_command_tracks_a_video(judge, cli, tmp_path):
    video = write_video(tmp_path / "run.mp4", range(0, 250, 10))
    result = cli("track", video, "--video", "Turn the light up.", "--frames", 4, "--model", "m")
    line = json.loads(result.out)
    assert (len(line["steps"]), line["voc"], result.status) == (4, pytest.approx(1), 0)
    assert "--video" in cli("track", video, "--model", "m").err


def test_the_documented_example_runs(judge, tmp_path, monkeypatch, capsys):
    write_video(tmp_path / "run.mp4", range(0, 250, 10))
    monkeypatch.chdir(tmp_path)
    [code] = [fence.code for fence in fences("docs/judge.md") if fence.run_by]
    exec(code, {})
    assert float(capsys.readouterr().out) == pytest.approx(1)


def test_what_is_no_video_is_named(tmp_path, monkeypatch):
    (tmp_path / "notes.mp4").write_text("not a video")
    (tmp_path / "empty.mp4").touch()
    for name in ("notes.mp4", "empty.mp4", "missing.mp4"):
        with pytest.raises(InputError, match=f"Cannot read the video .*{name}"):
            video_steps(tmp_path / name)
    with pytest.raises(InputError, match="at least 2"):
        video_steps(tmp_path / "notes.mp4", 1)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match="'video' extra"):
        video_steps(tmp_path / "notes.mp4")
