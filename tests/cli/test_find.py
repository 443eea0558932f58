from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from fastapa import learn_gains
from fastapa.cli import finding
from fastapa.cli.demo_scene import Layout, Scene
from fastapa.cli.main import main
from fastapa.io.video_source import Frame
from fastapa.kernels.boxes import iou
from fastapa.video import Track
from tests.clips import write_clip

LAYOUT = Layout(width=480, height=270, frames=30, ladybirds=3, speeds=(1, 2), plank=(0, 4))
HERE, THERE = (10, 10, 20, 20), (200, 10, 20, 20)


def test_objects_get_one_id_each_from_when_they_appear(tmp_path):
    lessons = [Scene(seed, LAYOUT) for seed in range(1, 5)]
    images = [next(scene.frames(threads=1)).image for scene in lessons]
    learn_gains(images, [scene.boxes[0] for scene in lessons], threads=1).save(tmp_path / "gains.json")
    scene = Scene(0, LAYOUT)
    frames = np.array([frame.image for frame in scene.frames(threads=1)])
    left, top = scene.boxes[:10, 2, :2].min(0)
    right, bottom = scene.boxes[:10, 2, :2].max(0) + 42
    frames[:10, top:bottom, left:right] = (74, 108, 54)  # The third is not there at first.
    marked = ",".join(map(str, scene.boxes[0, 0]))
    arguments = [write_clip(tmp_path / "a.mp4", frames, crf="15"), "--find", tmp_path / "gains.json", "--box", marked]
    result = CliRunner().invoke(main, ["track", *map(str, arguments), "-o", str(tmp_path / "t.txt")])
    assert result.exit_code == 0, result.output
    rows = np.loadtxt(tmp_path / "t.txt", delimiter=",")
    assert [rows[rows[:, 1] == target, 0].min() for target in np.unique(rows[:, 1])] == [1, 1, 16]
    assert iou(rows[-3:, 2:6] - (1, 1, 0, 0), scene.boxes[-1]).min() > 0.5


@pytest.fixture
def search(monkeypatch):
    """One search, in which `found` are the objects seen. Ids from 2 on were found, and 1 was marked."""
    monkeypatch.setattr(finding, "POLICY", replace(finding.POLICY, interval=1, absent_searches=3, most_targets=3))
    monkeypatch.setattr(finding.Gains, "load", lambda path: None)
    monkeypatch.setattr(finding, "find", lambda found, *_, **__: (np.reshape(found, (-1, 4)), None))
    finder = finding.Finder("gains.json", 0.5, 1)
    return lambda found, tracks: finder(Frame(1, 0, 1, found), tracks, 2)


def test_a_flicker_starts_no_track(search):
    started = [search(found, {})[0] for found in ([], [HERE], [THERE], [], [HERE], [HERE])]
    assert started == [[]] * 5 + [[HERE]]


def test_found_targets_end_when_long_absent_or_on_an_older_one_and_marked_ones_never(search):
    absent, seen = Track(HERE, 0, False, 0, False), Track(HERE, 1, True, 1, True)
    assert [search([], {1: absent, 2: absent})[1] for _ in range(3)] == [[], [], [2]]
    assert [search([HERE], {1: seen, 3: seen}) for _ in range(5)] == [([], [])] * 4 + [([], [3])]


def test_the_number_of_targets_is_bounded(search):
    with pytest.warns(UserWarning, match="at most 3"):
        assert len(search([(100 * index, 0, 20, 20) for index in range(9)], {})[0]) == 3
