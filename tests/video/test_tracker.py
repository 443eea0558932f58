"""`VideoTracker`'s promises about its input, its budget, its plugins and its threads."""

import itertools
import tracemalloc

import numpy as np
import pytest

from fastapa import VideoTracker
from fastapa.plugin import Channel, Rule
from fastapa.video import tracker as tracker_module
from tests.video.stage import GROUND, SPRITES, draw, overlaps, run, walk

PATHS = [
    walk((20, 20), (200, 60), frames=40),
    walk((220, 70), (30, 30), frames=40),
    walk((60, 130), (150, 120), frames=40),
]
FRAMES = [draw(boxes) for boxes in zip(*PATHS, strict=True)]
STARTS = [path[0] for path in PATHS]


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((10, 10, 0, 20), "positive"),
        ((10, 10, 20, -5), "positive"),
        ((280, 10, 20, 20), "outside"),
        ((-30, 10, 30, 20), "outside"),
        ((10, np.nan, 20, 20), "NaN"),
        ((0, 0, 1e9, 20), "times"),
        ((1, 2, 3), "four numbers"),
        ("box", "four numbers"),
    ],
)
def test_a_bad_box_is_named_and_changes_nothing(box, cause):
    tracker = VideoTracker(seed=0)
    tracker.add(FRAMES[0], STARTS[0])
    with pytest.raises(ValueError, match=f"^target 1: .*{cause}"):
        tracker.add(FRAMES[0], box)
    assert tracker.update(FRAMES[1]) == run(FRAMES[:2], STARTS[:1])[0]


@pytest.mark.parametrize(
    "box", [(0, 0, 280, 180), (-500, -500, 2000, 2000), (50, 50, 0.01, 0.01), (0, 90, 280, 1), (279.5, 179.5, 9, 9)]
)
def test_odd_boxes_stay_finite(box):
    boxes = np.array([tracks[0].box for tracks in run(FRAMES, [box])])
    assert np.isfinite(boxes).all() and (boxes[:, 2:] > 0).all() and abs(boxes).max() < 5000


def test_a_fractional_box_that_is_partly_outside_is_tracked():
    path = walk((-10.4, 50.3), (120, 70), frames=40)
    assert overlaps(run([draw([box]) for box in path], path[:1]), path)[-1] > 0.6


def test_the_smallest_frame():
    assert np.isfinite(run([GROUND[:2, :2]] * 8, [(0, 0, 1, 1)])[-1][0].box).all()


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: np.dstack([frame, np.full(frame.shape[:2], 255, np.uint8)]),
        lambda frame: frame.astype(np.uint16) * 257,
        lambda frame: frame / 255,
        np.asfortranarray,
    ],
)
def test_any_form_of_the_same_frames_gives_the_same_tracks(convert):
    assert run([convert(frame) for frame in FRAMES[:8]], STARTS) == run(FRAMES[:8], STARTS)


def test_grey_frames():
    history = run([frame[..., 1] for frame in FRAMES], STARTS)
    assert overlaps(history, PATHS[2], 2).min() > 0.7


def test_bad_calls():
    tracker = VideoTracker()
    assert tracker.update(GROUND[:50]) == {}
    tracker.add(FRAMES[0], STARTS[0])
    for call, message in [
        (lambda: tracker.update(GROUND[:100]), "280 × 100, but those before it were 280 × 180"),
        (lambda: tracker.update(GROUND[:1]), "at least 2 × 2"),
        (lambda: tracker.update(None), "the frame must be"),
        (lambda: tracker.update(GROUND, dt=np.nan), "dt"),
        (lambda: tracker.update(GROUND, dt=-1), "dt"),
        (lambda: tracker.remove(7), "no target 7"),
        (lambda: VideoTracker(budget=0), "at least 1"),
        (lambda: VideoTracker(channels=[]), "1 to 256 bands"),
        (lambda: VideoTracker(allocation="nobody"), "no allocation rule"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert tracker.update(FRAMES[1])[0].visible


def test_too_many_targets_are_refused(monkeypatch):
    monkeypatch.setattr(tracker_module, "MOST_TARGETS", 2)
    with pytest.raises(ValueError, match="at most 2 targets"):
        run(FRAMES, STARTS)


def test_adding_and_removing_leave_the_others_alone():
    tracker = VideoTracker(seed=0)
    assert [tracker.add(FRAMES[0], box) for box in STARTS[:2]] == [0, 1]
    for index, frame in enumerate(FRAMES[1:], 1):
        tracks = tracker.update(frame)
        if index == 5:
            assert tracker.add(frame, PATHS[2][5]) == 2
        if index == 30:
            tracker.remove(0)
    assert list(tracks) == tracker.ids == [1, 2]
    for target in tracks:
        assert tracks[target].box == pytest.approx(PATHS[target][-1], abs=4)


def test_uneven_steps_follow_the_time():
    path, times = walk((5, 60), (245, 70), frames=49), [*range(12), 22, 23, 24, 36, 37, 48]
    tracker = VideoTracker(seed=0, budget=1)
    tracker.add(draw(path[:1]), path[0])
    for before, now in itertools.pairwise(times):
        track = tracker.update(draw([path[now]]), dt=now - before)[0]
        assert track.visible and track.box == pytest.approx(path[now], abs=5)
    assert np.isfinite([tracker.update(GROUND, dt)[0].box for dt in (0, 1e300, 1e-300)]).all()


@pytest.mark.parametrize("budget", [1, 2, 3, 5, None])
def test_the_budget_holds_when_every_target_is_in_trouble(budget):
    history = run(FRAMES[:10] + [GROUND] * 20, STARTS, budget=budget)
    assert max(sum(track.looks for track in tracks.values()) for tracks in history) <= (budget or 10)
    assert not any(track.visible for track in history[-1].values())


def test_with_fewer_looks_than_targets_they_take_turns():
    history = run(FRAMES, STARTS, budget=2)
    assert min(overlaps(history, path, target)[-1] for target, path in enumerate(PATHS)) > 0.6


def test_spare_looks_go_to_the_target_in_trouble():
    frames = FRAMES[:6] + [draw([None, PATHS[1][index], PATHS[2][index]]) for index in range(6, 10)]
    for tracks in run(frames, STARTS)[5:]:
        assert tracks[0].looks > 2 and tracks[1].looks == tracks[2].looks == 1


def test_a_users_rule_shares_the_looks():
    def favour_the_last(targets, parameters, shares):
        shares[:] = np.arange(shares.size) == shares.size - 1

    tracks = run([*FRAMES[:6], GROUND], STARTS, allocation=Rule(favour_the_last))[-1]
    assert tracks[0].looks == tracks[1].looks == 1 and tracks[2].looks > 2


@pytest.mark.parametrize("cell", [1, 2, 3, 4, 8])
def test_a_users_channel_alone_can_track_and_sees_the_frame_before(cell):
    changes = []

    def brightness(image, previous, parameters, planes):
        planes[0] = image.mean(0).reshape(24, cell, 24, cell).mean((1, 3))
        changes.append(abs(image - previous).max())

    history = run(FRAMES[:12], STARTS[2:], channels=[Channel(brightness, bands=("b",), cell=cell)])
    assert overlaps(history, PATHS[2][:12]).min() > 0.7
    assert changes[0] == 0 and min(changes[1:]) > 0


@pytest.mark.parametrize("threads", [1, 2])
def test_a_faulty_channel_is_reported(threads):
    def broken(image, previous, parameters, planes):
        planes[:] = np.nan if (image != previous).any() else 0

    with pytest.raises(ValueError, match="the channel broken wrote NaN"):
        run(FRAMES, STARTS, channels=["default", Channel(broken, bands=("b",))], threads=threads)


def test_any_number_of_threads_gives_the_same_tracks():
    rng = np.random.default_rng(0)
    paths = [walk(*rng.uniform(-20, (270, 170), (3, 2)).clip([[0], [-99], [-99]]), frames=40) for _ in range(9)]
    frames = [draw(boxes, SPRITES * 3) for boxes in zip(*paths, strict=True)]
    one, *others = (run(frames, [path[0] for path in paths], threads=threads) for threads in (1, 2, 5))
    assert others == [one, one]
    assert run(frames, [path[0] for path in paths], seed=1) != one


def test_memory_does_not_grow_with_the_video():
    tracker, held = VideoTracker(seed=0, threads=1), []
    for box in STARTS:
        tracker.add(FRAMES[0], box)
    tracemalloc.start()
    for _ in range(4):
        for frame in FRAMES + [GROUND] * 10 + FRAMES[::-1]:
            tracker.update(frame)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[1] < 20_000


@pytest.mark.parametrize("failing_call", [9, 10, 13, 16, 21])
def test_an_error_in_any_thread_ends_the_frame_and_the_next_one_works(failing_call):
    calls = itertools.count(1)

    def fragile(image, previous, parameters, planes):
        if next(calls) == failing_call:
            raise ZeroDivisionError
        planes[0] = image[0]

    boxes = [(20 + 60 * (index % 4), 30 + 80 * (index // 4), 30, 40) for index in range(8)]
    frame = draw(boxes, SPRITES * 3)
    tracker = VideoTracker(seed=0, threads=3, channels=["default", Channel(fragile, bands=("red",))])
    for box in boxes:
        tracker.add(frame, box)
    with pytest.raises(ZeroDivisionError):
        tracker.update(frame), tracker.update(frame)
    np.testing.assert_allclose([track.box for track in tracker.update(frame).values()], boxes, atol=2)
