import contextlib
import csv
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from fastapa import VideoTracker
from fastapa.cli.main import main
from fastapa.io.rendering import colour_of
from fastapa.io.video import open_video
from fastapa.io.video_source import CutShort
from tests.clips import moving_squares, write_clip
from tests.clusters import dask_cluster, wait_for

FRAMES, TRUTH = moving_squares(40)
BOXES = ("--box", "20,15,24,24", "--box", "120,70,24,24")
COMMAND = (sys.executable, "-m", "fastapa", "track")


@pytest.fixture(autouse=True)
def in_folder_with_clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip(Path("a.mp4"), FRAMES, crf="12", movflags="faststart")


def track(*arguments):
    result = CliRunner().invoke(main, ["track", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def refusal(*arguments):
    result = CliRunner().invoke(main, ["track", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code != 0 and len(result.output.splitlines()) == 1, result.output
    return result.output


def rows_of(path="a-tracks.txt"):
    return np.loadtxt(path, delimiter=",", ndmin=2)


def assert_on_the_squares(rows, ids=(1, 2), truth=TRUTH):
    expected = np.array([truth[int(frame) - 1, ids.index(target)] for frame, target in rows[:, :2]])
    assert np.abs(rows[:, 2:4] - 1 + rows[:, 4:6] / 2 - expected[:, :2] - expected[:, 2:] / 2).max() < 4


def write_truth(path, ids=(7, 3), firsts=(1, 10)):
    Path(path).write_text(
        "".join(
            f"{frame},{target},{left + 1},{top + 1},{width},{height},1,-1,-1,-1\n"
            for index, (target, first) in enumerate(zip(ids, firsts, strict=True))
            for frame, (left, top, width, height) in list(enumerate(TRUTH[:, index], 1))[first - 1 :]
        )
    )


def test_the_command_gives_the_librarys_boxes_counted_from_one():
    track("a.mp4", *BOXES, "--seed", 5)
    assert Path("a-tracks.txt").read_text().startswith("1,1,21.00,16.00,24.00,24.00,1,-1,-1,-1\n")
    first, *rest = open_video("a.mp4").frames()
    tracker = VideoTracker(seed=5)
    for box in TRUTH[0]:
        tracker.add(first.image, box)
    boxes = [track.box for frame in rest for track in tracker.update(frame.image).values()]
    np.testing.assert_allclose(rows_of()[2:, 2:6] - (1, 1, 0, 0), boxes, atol=0.006)
    assert_on_the_squares(rows_of())


def test_threads_change_no_output():
    for threads in (1, 2):
        track("a.mp4", *BOXES, "--threads", threads, "-o", f"{threads}.txt", "--render", f"{threads}.mp4")
    assert all(Path(f"1{end}").read_bytes() == Path(f"2{end}").read_bytes() for end in (".txt", ".mp4"))


def test_each_id_starts_at_its_first_row_and_later_rows_are_no_hints():
    write_truth("gt.txt")
    track("a.mp4", "--boxes", "gt.txt")
    rows = rows_of()
    assert [rows[rows[:, 1] == target, 0].tolist() for target in (7, 3)] == [list(range(1, 41)), list(range(10, 41))]
    assert_on_the_squares(rows, (7, 3))
    lines = Path("gt.txt").read_text().splitlines()
    Path("starts.txt").write_text(f"20,7,5,5,0,0\n{lines[40]}\n{lines[0]}\n99,8,5,5,9,9\n")
    assert "after frame 40: 8" in track("a.mp4", "--boxes", "starts.txt", "-o", "again.txt")
    assert Path("again.txt").read_text() == Path("a-tracks.txt").read_text()


@pytest.mark.parametrize("part", [("21", "31"), ("0.8s", "0:01.2"), ("0:00:00.79", "31")])
def test_a_part_keeps_the_whole_videos_frame_numbers(part):
    write_truth("gt.txt")
    track("a.mp4", "--boxes", "gt.txt", "--start", part[0], "--end", part[1])
    assert rows_of()[:, 0].tolist() == np.arange(21, 32).repeat(2).tolist()
    assert_on_the_squares(rows_of(), (7, 3))


def test_uneven_frames_give_true_times_and_speeds():
    kept = [*range(16), *range(19, 40, 3)]
    write_clip(Path("uneven.mkv"), FRAMES[kept], milliseconds=[40 * index for index in kept], crf="12")
    track("uneven.mkv", *BOXES, "--table", "table.csv")
    assert_on_the_squares(rows_of("uneven-tracks.txt"), truth=TRUTH[kept])
    rows = [row for row in csv.DictReader(Path("table.csv").read_text().splitlines()) if row["target"] == "1"]
    assert [float(row["time"]) for row in rows] == pytest.approx(np.array(kept) / 25)
    assert [rows[0][name] for name in ("x", "y", "speed", "visible")] == ["32.00", "27.00", "", "1"]
    assert np.mean([float(row["speed"]) for row in rows[-6:]]) == pytest.approx(50, rel=0.15)


def test_a_time_lapse_has_true_times_but_its_rendering_plays_as_the_video_does():
    track("a.mp4", *BOXES, "--fps", 0.01, "--table", "t.csv", "--render", "r.mp4")
    assert Path("t.csv").read_text().splitlines()[-1].startswith("40,3900.0")
    assert list(open_video("r.mp4").frames())[-1].time == pytest.approx(39 / 25)


def test_a_hidden_target_has_conf_zero_and_one_that_left_has_no_rows():
    ground = FRAMES[0].copy()
    ground[10:45] = ground[10:45, ::-1][:, :80].repeat(2, 1)
    frames = np.stack([ground] * 70)
    for index, frame in enumerate(frames):
        place = frame[15:39, 20 + 4 * index : 44 + 4 * index]
        place[:] = FRAMES[0, 15:39, 20:44][:, : place.shape[1]]
    frames[:, :60, 70:110] = 200
    track(write_clip(Path("b.mp4"), frames, crf="12"), "--box", "20,15,24,24")
    rows = rows_of("b-tracks.txt")
    assert rows[[3, 15, 27], 6].astype(bool).tolist() == [True, False, True]
    assert rows[15, 2] == pytest.approx(81, abs=12) and 30 <= rows[-1, 0] <= 50


def test_odd_names_odd_sizes_and_a_folder_of_grey_images():
    folder = Path("내 영상 1")
    folder.mkdir()
    for number, frame in enumerate(FRAMES[:11, :119, :159], 1):
        Image.fromarray(frame).convert("L").save(folder / f"{number}.png")
    (folder / "Thumbs.db").write_text("stray")
    track(folder, *BOXES, "-o", "결과 1.txt", "--render", "결과 1.mp4", "--plot", "결과 $1$.png")
    assert_on_the_squares(rows_of("결과 1.txt"))
    rendered = list(open_video("결과 1.mp4").frames())
    assert len(rendered) == 11 and rendered[0].image.shape == (120, 160, 3)
    plot = np.asarray(Image.open("결과 $1$.png").convert("RGB"))
    assert all((plot == colour_of(target)).all(-1).any() for target in (1, 2))
    assert "assume 25 frames" in track(folder, *BOXES, "--table", "t.csv")
    assert "would overwrite" in refusal(folder, *BOXES, "--plot", folder / "3.png")
    assert "become a frame" in refusal(folder, *BOXES, "--plot", folder / "plot.png")


def test_boxes_on_a_phone_video_are_as_a_player_shows_them():
    track(write_clip(Path("b.mov"), np.rot90(FRAMES, -1, (1, 2)), turn=(90,), crf="12"), *BOXES)
    assert_on_the_squares(rows_of("b-tracks.txt"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.mp4", "say what to track"),
        ("missing.mp4 --box 1,1,9,9", "no file or folder missing.mp4"),
        ("gt.txt --box 1,1,9,9", "gt.txt"),
        ("a.mp4 --boxes a.mp4", "a.mp4"),
        ("a.mp4 --boxes missing.txt", "missing.txt"),
        ("a.mp4 --box 1,2,3", "not four numbers"),
        ("a.mp4 --box 1,1,9,9 --box 5,5,0,9", "target 2"),
        ("a.mp4 --box 5,5,9,-9", "target 1"),
        ("a.mp4 --box 5,5,nan,9", "target 1"),
        ("a.mp4 --box 160,5,9,9", "wholly outside"),
        ("a.mp4 --boxes late.txt", "target 42 (late.txt, row 2)"),
        ("a.mp4 --boxes late.txt --start 35", "no box from frame 35 on"),
        ("a.mp4 --box 1,1,9,9 --start 41", "about 40 frames"),
        ("a.mp4 --box 1,1,9,9 --start 9 --end 5", "before --start"),
        ("a.mp4 --box 1,1,9,9 --start 1.5", "neither a frame number"),
        ("a.mp4 --box 1,1,9,9 --fps nan", "nan"),
        ("a.mp4 --box 1,1,9,9 --allocation nonsense", "nonsense"),
        ("a.mp4 --box 1,1,9,9 --render ./a.mp4", "would overwrite"),
        ("a.mp4 --box 1,1,9,9 --table link.txt --boxes gt.txt", "would overwrite"),
        ("a.mp4 --box 1,1,9,9 --table a-tracks.txt", "would overwrite"),
        ("a.mp4 --box 1,1,9,9 --render out.txt", ".mp4"),
        ("a.mp4 --box 1,1,9,9 --plot nowhere/p.png", "no folder"),
        ("a.mp4 gt.txt --box 1,1,9,9 -o tracks.txt", "must be a folder"),
        ("a.mp4 --find gt.txt", "gt.txt"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(arguments, message):
    write_truth("gt.txt")
    Path("link.txt").hardlink_to("gt.txt")
    Path("late.txt").write_text("1,1,5,5,9,9\n30,42,500,5,9,9\n")
    Path("a-tracks.txt").write_text("an earlier result")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in refusal(*arguments.split())
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_cut_file_keeps_every_output_so_far():
    whole = write_clip(Path("b.avi"), FRAMES, "mjpeg", pixels="yuvj420p").read_bytes()
    Path("b.avi").write_bytes(whole[: len(whole) // 2])
    message = refusal("b.avi", *BOXES, "--render", "r.mp4", "--plot", "p.png")
    last = int(rows_of("b-tracks.txt")[-1, 0])
    assert 10 < last < 25 and f"cut off or damaged after frame {last}" in message
    assert len(list(open_video("r.mp4").frames())) == last and Path("p.png").exists()


def frames_until_cut(path):
    with contextlib.suppress(CutShort):
        yield from open_video(path).frames()


def long_clip():
    part = write_clip(Path("part.h264"), moving_squares(80)[0]).read_bytes()
    Path("long.h264").write_bytes(part * 1000)
    return "long.h264"


@pytest.mark.parametrize(("how", "threads"), [(signal.SIGINT, "1"), (signal.SIGINT, "2"), (signal.SIGKILL, "2")])
def test_a_stopped_run_keeps_its_tracks_and_the_earlier_result(how, threads):
    Path("t.txt").write_text("an earlier result")
    partial = Path("t.partial.txt")
    arguments = [*COMMAND, long_clip(), *BOXES, "-o", "t.txt", "--render", "r.mp4", "--threads", threads]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(lambda: process.poll() is not None or (partial.exists() and partial.stat().st_size > 8000), 300)
        finally:
            process.send_signal(how)
        message = process.communicate()[1]
    rows = rows_of(partial)
    assert rows[:, 0].tolist() == np.arange(1, len(rows) // 2 + 1).repeat(2).tolist()
    assert Path("t.txt").read_text() == "an earlier result"
    rendered = [frame.number for frame in frames_until_cut("r.mp4")]
    assert len(rendered) >= len(rows) // 2 - (1 if how == signal.SIGINT else 60) and not list(Path().glob(".fastapa*"))
    if how == signal.SIGINT:
        assert process.returncode == 130 and f"up to frame {len(rows) // 2} are in t.partial.txt" in message
    track("a.mp4", *BOXES, "-o", "t.txt")
    assert len(rows_of("t.txt")) == 80 and not partial.exists()


@pytest.mark.parametrize("more", [(), ("--render", "r.mkv")])
def test_a_full_disk_leaves_whole_rows_and_says_how_far_they_go(more):
    resource = pytest.importorskip("resource")
    track("a.mp4", *BOXES, "--render", "r.mkv")  # Fills the compile cache, which could not be written below.
    earlier = Path("r.mkv").read_bytes()

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    arguments = [*COMMAND, long_clip(), *BOXES, "-o", "t.txt", *more]
    result = subprocess.run(arguments, preexec_fn=limit_files, capture_output=True, text=True, check=False)
    rows = rows_of("t.txt")
    assert result.returncode == 1 and len(result.stderr.splitlines()) == 1, result.stderr
    assert f"up to frame {len(rows) // 2} are in t.txt" in result.stderr and rows[-1, 1] == 2
    assert Path("r.mkv").read_bytes() == earlier and not list(Path().glob(".fastapa*"))


def test_a_trailing_slash_means_a_folder_for_one_video_too():
    track("a.mp4", *BOXES, "-o", "out/", "--table", "out/")
    assert sorted(os.listdir("out")) == ["a.csv", "a.txt"]  # noqa: PTH208


def test_a_stopped_run_can_be_continued_from_its_own_tracks():
    track("a.mp4", *BOXES, "--end", 20)
    track("a.mp4", "--boxes", "a-tracks.txt", "--start", 20, "-o", "rest.txt")
    assert rows_of("rest.txt")[:, 0].tolist() == np.arange(20, 41).repeat(2).tolist()
    assert_on_the_squares(rows_of("rest.txt"))


def test_tracks_can_go_down_a_pipe():
    result = subprocess.run([*COMMAND, "a.mp4", *BOXES, "-o", "-"], capture_output=True, text=True, check=True)
    assert len(rows_of(result.stdout.splitlines())) == 80


@pytest.mark.parametrize("on_cluster", [False, True])
def test_many_videos_with_a_bad_one_and_a_second_run(on_cluster, tmp_path_factory):
    for name in ("x", "y", "z"):
        Path(name).mkdir()
        Path(name, "video.mp4").write_bytes(b"not a video" if name == "y" else Path("a.mp4").read_bytes())
        write_truth(f"{name}/gt.txt")
    track("x/video.mp4", "--boxes", "x/gt.txt", "-o", "alone.txt")
    arguments = ["track", "x/video.mp4", "y/video.mp4", "z/video.mp4", "--boxes", "{folder}/gt.txt", "-o", "out"]
    if on_cluster:
        with dask_cluster(tmp_path_factory.mktemp("elsewhere"), workers=1) as address:
            result = CliRunner().invoke(main, [*arguments, "--cluster", address])
    else:
        result = CliRunner().invoke(main, [*arguments, "--workers", "2"])
    assert result.exit_code == 1 and "2 of 3 done, 1 failed" in result.output
    assert f"y{os.sep}video.mp4 is not a video" in result.output
    assert Path("out/x-video.txt").read_text() == Path("out/z-video.txt").read_text() == Path("alone.txt").read_text()
    Path("y/video.mp4").write_bytes(Path("a.mp4").read_bytes())
    assert "1 of 3 done, 2 skipped" in track(*arguments[1:])
    assert "3 of 3 done" in track(*arguments[1:], "--seed", "1", "--workers", "1")
