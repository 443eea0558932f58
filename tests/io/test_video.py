import os
import socket
import struct
import threading
from datetime import timedelta
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from fastapa.io.video import open_video
from fastapa.io.video_source import CutShort
from fastapa.io.video_writer import writing_video
from tests.clips import number_of, numbered, write_clip

KINDS = {
    "a.mp4": {"movflags": "faststart"},
    "fragments.mp4": {"movflags": "frag_keyframe+empty_moov"},
    "open-gop.mp4": {"movflags": "faststart", "x264-params": "open-gop=1:b-adapt=0:scenecut=0"},
    "a.mkv": {"rate": Fraction(30000, 1001)},
    "h264.avi": {},
    "mjpeg.avi": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "a.webm": {"codec": "libvpx-vp9", "deadline": "realtime"},
    "a.ts": {},
    "raw.h264": {},
}


def read_until_cut(path, threads):
    frames = []
    with pytest.raises(CutShort) as caught:
        for frame in open_video(path).frames(threads=threads):
            frames.append(frame)
    return frames, str(caught.value)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("threads", [1, 2])
def test_frames_and_parts_are_numbered_and_timed(tmp_path, name, threads):
    video = open_video(write_clip(tmp_path / name, numbered(60), **KINDS[name]))
    assert video.rate == pytest.approx(float(KINDS[name].get("rate", 25)))
    frames = list(video.frames(threads=threads))
    assert [(f.number, number_of(f.image), f.dt) for f in frames] == [(n, n, 1.0) for n in range(1, 61)]
    assert [f.time for f in frames] == pytest.approx(np.arange(60) / video.rate)
    for start in (2, 10, 11, 12, 37, 55):
        for moment in (start, timedelta(seconds=(start - 1) / video.rate)):
            part = list(video.frames(moment, start + 2, threads))
            assert [(f.number, f.time) for f in part] == [(f.number, f.time) for f in frames[start - 1 : start + 2]]
            np.testing.assert_array_equal(part[0].image, frames[start - 1].image)


@pytest.mark.parametrize("name", [name for name in KINDS if name not in ("a.ts", "raw.h264")])
def test_a_cut_file_gives_its_good_frames_and_says_where_it_stops(tmp_path, name):
    path = write_clip(tmp_path / name, numbered(60), **KINDS[name])
    with av.open(path) as container:
        between_packets = [packet.pos for packet in container.demux(video=0)][33]
    whole = path.read_bytes()
    for size in (between_packets, between_packets + 8):
        path.write_bytes(whole[:size])
        frames, message = read_until_cut(path, 1)
        assert 29 <= len(frames) <= 34 and f"after frame {len(frames)}" in message
        assert [number_of(frame.image) for frame in frames] == list(range(1, len(frames) + 1))
        assert read_until_cut(path, 2)[1] == message
        assert len(list(open_video(path).frames(end=20))) == 20


@pytest.mark.parametrize("threads", [1, 2])
def test_frames_after_damage_keep_their_numbers(tmp_path, threads):
    path = write_clip(tmp_path / "a.avi", numbered(30), "mjpeg", pixels="yuvj420p")
    with av.open(path) as container:
        start, size = [(packet.pos, packet.size) for packet in container.demux(video=0)][10]
    data = bytearray(path.read_bytes())
    data[start : start + size] = bytes(size)
    path.write_bytes(data)
    with pytest.warns(UserWarning, match="frame 11"):
        frames = list(open_video(path).frames(threads=threads))
    assert [(f.number, number_of(f.image)) for f in frames] == [(n, n) for n in range(1, 31) if n != 11]


@pytest.mark.parametrize("claimed", [0, 7, 500])
def test_a_wrong_frame_count_is_ignored(tmp_path, claimed):
    path = write_clip(tmp_path / "a.avi", numbered(30), "mjpeg", pixels="yuvj420p")
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"avih") + 24, claimed)
    struct.pack_into("<I", data, data.index(b"strh") + 40, claimed)
    path.write_bytes(data)
    assert len(list(open_video(path).frames())) == 30


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_uneven_frames_carry_their_true_times(tmp_path, name):
    steps = np.array([40] * 14 + [120, 20, 60, 2000] + [40] * 14)
    stamps = np.concatenate([[0], steps.cumsum()])
    video = open_video(write_clip(tmp_path / name, numbered(33), milliseconds=stamps.tolist()))
    frames = list(video.frames())
    assert [frame.time for frame in frames] == pytest.approx(stamps / 1000)
    assert [frame.dt for frame in frames[1:]] == pytest.approx(steps / 40)
    assert [(f.number, number_of(f.image)) for f in video.frames(timedelta(seconds=1), 20)] == [(19, 19), (20, 20)]


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_phone_video_is_read_as_a_player_shows_it(tmp_path, degrees, mirrored):
    stored = numbered(2)
    path = write_clip(tmp_path / "a.mov", stored, "png", pixels="rgb24", turn=(degrees, mirrored))
    shown = np.rot90(stored, degrees // 90, (1, 2))
    images = [frame.image for frame in open_video(path).frames()]
    np.testing.assert_array_equal(images, shown[:, :, ::-1] if mirrored else shown)


@pytest.mark.parametrize("width", [64, 66, 70, 90])
@pytest.mark.parametrize("turn", [None, (90,), (180,)])
def test_colours_are_right_up_to_the_last_column(tmp_path, width, turn):
    path = write_clip(tmp_path / "a.mp4", np.full((2, 50, width, 3), (200, 90, 30), np.uint8), turn=turn)
    for frame in open_video(path).frames():
        assert frame.image.flags.c_contiguous and np.abs(frame.image - np.array([200, 90, 30])).max() <= 4


def test_a_change_of_size_is_scaled_to_the_first(tmp_path):
    first = write_clip(tmp_path / "1.ts", numbered(10)).read_bytes()
    second = write_clip(tmp_path / "2.ts", numbered(10).repeat(2, 1).repeat(2, 2)).read_bytes()
    (tmp_path / "both.ts").write_bytes(first + second)
    frames = list(open_video(tmp_path / "both.ts").frames())
    assert {frame.image.shape for frame in frames} == {(48, 64, 3)}
    assert number_of(frames[-1].image) == 10 and all(np.diff([frame.time for frame in frames]) > 0)


def test_a_folder_is_read_in_natural_order_up_to_a_bad_image(tmp_path):
    for number, image in enumerate(numbered(11), 1):
        Image.fromarray(image).save(tmp_path / f"{number}.jpg")
    (tmp_path / "Thumbs.db").write_bytes(b"\xd0\xcf")
    frames = list(open_video(tmp_path, rate=10).frames())
    assert [number_of(frame.image) for frame in frames] == list(range(1, 12)) and frames[-1].time == 1
    Image.new("RGB", (9, 9)).save(tmp_path / "8.jpg")
    assert "8.jpg is 9 × 9" in read_until_cut(tmp_path, 2)[1]
    (tmp_path / "5.jpg").write_bytes(b"")
    assert "after frame 4" in read_until_cut(tmp_path, 1)[1]


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("kind", ["folder", "stack.tif", "a.mkv"])
def test_sixteen_bit_frames_share_one_scale(tmp_path, kind, bits):
    grey = numbered(12)[..., 0]
    grey[0] //= 32
    deep = np.rint(grey * ((2**bits - 1) / 255)).astype(np.uint16)
    path, pages = tmp_path / kind, [Image.fromarray(frame) for frame in deep]
    if kind == "folder":
        path.mkdir()
        for number, page in enumerate(pages):
            page.save(path / f"{number}.png")
    elif kind == "stack.tif":
        pages[0].save(path, save_all=True, append_images=pages[1:])
    else:
        write_clip(path, deep, "ffv1", pixels="gray16le")
    np.testing.assert_array_equal([frame.image for frame in open_video(path).frames()], np.stack([grey] * 3, -1))


@pytest.mark.parametrize(
    ("kind", "black", "step"),
    [(np.uint16, 29_000, 4), (np.uint16, 0, 4), (np.float32, 0, 7.5), (np.float32, 0, 1 / 255), (np.float32, 36, 0.01)],
)
def test_a_faint_stack_keeps_its_contrast_despite_a_hot_pixel(tmp_path, kind, black, step):
    ramp = np.tile(np.arange(256).repeat(2), (4, 1))
    pages = np.array([black + step * ramp, black + step * (ramp // 2)], kind)
    pages[0, 0, 0] = 65535
    Image.fromarray(pages[0]).save(tmp_path / "a.tif", save_all=True, append_images=[Image.fromarray(pages[1])])
    first, second = (frame.image[-1, :, 0].astype(int) for frame in open_video(tmp_path / "a.tif").frames())
    assert len(set(first)) > 100 and (np.diff(first) >= 0).all() and second[-1] == first[254]


def test_only_the_named_local_file_is_ever_read(tmp_path):
    write_clip(tmp_path / "other.ts", numbered(5))
    Image.new("RGB", (16, 16)).save(tmp_path / "1.png")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        texts = {
            "remote.m3u8": playlist.format(url),
            "local.m3u8": playlist.format("other.ts"),
            "concat.mp4": "ffconcat version 1.0\nfile other.ts\n",
            "%d.png": "",
            "starts.txt": "1,1,10,10,20,20,1,-1,-1,-1\n" * 200,
            "empty.mp4": "",
            "empty.tif": "",
        }
        for name, text in texts.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(ValueError, match=name):
                list(open_video(tmp_path / name).frames())
        for name in (url, f"concat:{tmp_path / 'other.ts'}"):
            with pytest.raises(FileNotFoundError):
                open_video(name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("suffix", [".mp4", ".MOV", ".mkv", ".avi", ".webm"])
def test_written_video_reads_back_with_odd_sizes_and_uneven_times(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    images, times = numbered(8, 49, 65), np.array([0, 1, 2, 3, 6, 7, 8, 9]) / 25
    images[:, 32:] = (200, 60, 20)
    with writing_video(f"pipe:내 영상 %d{suffix}", 25) as writer:
        for image, time in zip(images, times, strict=True):
            writer.write(image, 100 + time)
    frames = list(open_video(f"pipe:내 영상 %d{suffix}").frames())
    assert [number_of(frame.image) for frame in frames] == list(range(1, 9))
    assert [frame.time for frame in frames] == pytest.approx(times)
    assert frames[0].image[40:].mean((0, 1)) == pytest.approx((200, 60, 20), abs=4)


def test_written_video_is_the_same_for_any_threads_and_survives_a_failed_rewrite(tmp_path):
    for threads in (1, 2):
        with writing_video(tmp_path / f"{threads}.mp4", 25, threads) as writer:
            for image in numbered(10):
                writer.write(image)
    with pytest.raises(KeyError), writing_video(tmp_path / "2.mp4", 25) as writer:
        writer.write(image)
        raise KeyError
    assert (tmp_path / "1.mp4").read_bytes() == (tmp_path / "2.mp4").read_bytes()
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="counts threads as Linux shows them")  # noqa: PTH112
def test_one_thread_means_one_and_none_is_left_behind(tmp_path):
    video = open_video(write_clip(tmp_path / "a.mp4", numbered(10, 720, 1280), preset="ultrafast"))
    before = set(os.listdir("/proc/self/task"))  # noqa: PTH208
    with writing_video(tmp_path / "b.mp4", 25, threads=1) as writer:
        for frame in video.frames(threads=1):
            writer.write(frame.image)
            assert set(os.listdir("/proc/self/task")) <= before  # noqa: PTH208
    frames = video.frames(threads=2)
    next(frames)
    frames.close()
    assert not [thread for thread in threading.enumerate() if "decode" in thread.name]
