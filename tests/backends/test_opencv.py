import numpy as np
import pytest

from fastapa import VideoTracker
from fastapa.backends import opencv
from tests.clips import moving_squares

RGB, TRUTH = moving_squares(20)
BGR = np.ascontiguousarray(RGB[..., ::-1])


@pytest.mark.parametrize("frames", [BGR, BGR[..., 0], np.pad(BGR, [(0, 0)] * 3 + [(0, 1)], constant_values=255)])
def test_a_csrt_program_runs_unchanged(frames):
    tracker = opencv.TrackerCSRT_create()
    assert tracker.init(frames[0], (120, 70, 24, 24))
    for frame, truth in zip(frames[1:], TRUTH[1:, 1], strict=True):
        ok, box = tracker.update(image=frame)
        assert ok is True and type(box) is tuple and {type(side) for side in box} == {int}
        assert np.abs(box - truth).max() <= 4 and 0 < tracker.getTrackingScore() <= 1
    assert [tracker.update(np.zeros_like(frame))[0] for _ in range(3)][-1] is False
    tracker.init(frames[0], (20, 15, 24, 24))
    assert np.abs(tracker.update(frames[1])[1] - TRUTH[1, 0]).max() <= 3


def test_many_targets_give_the_video_trackers_own_boxes():
    many, plain = opencv.MultiTracker_create(budget=6), VideoTracker(seed=0, budget=6)
    assert many.update(BGR[0]) == (True, ())
    plain.update(RGB[0])
    for box in TRUTH[0]:
        assert many.add(opencv.Tracker.create(), BGR[0], box)
        plain.add(RGB[0], box)
    np.testing.assert_array_equal(many.getObjects(), TRUTH[0])
    for bgr, rgb in zip(BGR[1:], RGB[1:], strict=True):
        ok, boxes = many.update(bgr)
        assert ok and boxes.tolist() == [list(track.box) for track in plain.update(rgb).values()]


def test_misuse_is_explained():
    with pytest.raises(ValueError, match="call init"):
        opencv.Tracker.create().update(BGR[0])
    with pytest.raises(ValueError, match="None"):
        opencv.Tracker.create().init(None, (1, 1, 9, 9))
