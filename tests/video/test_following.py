"""Hard scenes, with known right answers."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from fastapa.kernels.boxes import iou
from tests.video.stage import GROUND, SPRITES, draw, overlaps, run, texture, walk


def follow(path, **keywords):
    return run([draw([box]) for box in path], path[:1], **keywords)


def test_an_easy_target_is_held_with_one_look():
    path = walk((30, 40), (200, 100), frames=60)
    history = follow(path)
    assert overlaps(history, path).min() > 0.8
    assert all(tracks[0].visible and tracks[0].confidence > 0.7 for tracks in history)
    assert np.mean([tracks[0].looks for tracks in history]) < 1.1


@pytest.mark.parametrize("last", [(54, 72), (19, 25), (45, 40)])
def test_size_and_shape_are_followed(last):
    path = walk((60, 50), (150, 70), frames=80)
    path[:, 2:] = np.linspace((30, 40), last, 80)
    assert overlaps(follow(path), path)[-1] > 0.75


def test_fast_and_blurred_motion():
    path = walk(*[(20, 30), (220, 110)] * 2, frames=31)
    frames = [draw([box]) for box in path]
    frames[1:] = [ndimage.uniform_filter1d(frame, 7, axis=1) for frame in frames[1:]]
    assert overlaps(run(frames, path[:1]), path).mean() > 0.7


def test_a_shaking_camera():
    ground, rng = texture(260, 360, contrast=200), np.random.default_rng(0)
    path, frames = walk((80, 80), (200, 130), frames=50), []
    for box in path:
        x, y = 40 + rng.integers(-12, 13, 2)
        frames.append(draw([box], ground=ground)[y : y + 180, x : x + 280])
        box[:2] -= x, y
    assert overlaps(run(frames, path[:1]), path).min() > 0.7


def test_a_turning_target_gets_the_upright_box_about_it():
    sprite, frames = Image.fromarray(SPRITES[0]).resize((24, 60)).convert("RGBA"), []
    for angle in np.linspace(0, 90, 30):
        image, turned = Image.fromarray(GROUND), sprite.rotate(angle, Image.Resampling.BILINEAR, expand=True)
        image.paste(turned, (140 - turned.width // 2, 90 - turned.height // 2), turned)
        frames.append(np.array(image))
    box = run(frames, [(128, 60, 24, 60)])[-1][0].box
    assert iou(np.array(box), np.array([110, 78, 60, 24])) > 0.7


def test_a_target_that_changes_is_not_taken_for_hidden():
    path, other = walk((30, 40), (200, 100), frames=60), texture(40, 30, (150, 130, 40), seed=9)
    blends = [(SPRITES[0] * (1 - t) + other * t).astype(np.uint8) for t in np.linspace(0, 1, 60)]
    history = run([draw([box], [sprite]) for box, sprite in zip(path, blends, strict=True)], path[:1])
    assert all(tracks[0].visible for tracks in history)
    assert overlaps(history, path)[-1] > 0.7


@pytest.mark.parametrize("wall", [texture(180, 70, (90, 130, 90), seed=5), np.full((180, 70, 3), 40, np.uint8)])
def test_behind_a_wall_it_is_hidden_and_predicted(wall):
    path = walk((10, 60), (240, 80), frames=80)
    frames = [draw([box]) for box in path]
    for frame in frames:
        frame[:, 110:180] = wall
    history = run(frames, path[:1])
    behind = [tracks[0] for tracks, box in zip(history, path[1:], strict=True) if 110 <= box[0] <= 150]
    assert not any(track.visible or track.confidence for track in behind)
    assert all(track.present and 90 < track.box[0] < 180 for track in behind)
    assert history[-1][0].visible and overlaps(history, path)[-1] > 0.7


@pytest.mark.parametrize("away", [(-80, 70), (330, 70), (125, -90), (125, 230)])
def test_a_target_leaves_at_any_edge_costs_little_and_returns(away):
    path = walk((125, 70), away, away, (125, 70), frames=120)
    history = follow(path)
    gone = [tracks[0] for tracks in history[48:78]]
    assert not any(track.visible or track.present for track in gone)
    assert np.mean([track.looks for track in gone]) < 0.3
    assert history[-1][0].visible and history[-1][0].present and overlaps(history, path)[-1] > 0.65


def test_a_lost_target_is_found_anywhere_in_a_large_frame():
    ground, here, there = texture(540, 960, contrast=120), (40, 40, 30, 40), (860, 440, 30, 40)
    frames = [draw([here], ground=ground)] * 15 + [ground] * 10 + [draw([there], ground=ground)] * 200
    history = run(frames, [here])
    assert not any(tracks[0].visible for tracks in history[14:24])
    assert history[-1][0].visible and iou(np.array(history[-1][0].box), np.array(there)) > 0.7


@pytest.mark.parametrize("sprites", [SPRITES, [SPRITES[0]] * 2], ids=["different", "identical"])
def test_targets_that_cross_keep_their_ids(sprites):
    paths = walk((20, 60), (230, 75), frames=70), walk((230, 70), (20, 60), frames=70)
    history = run([draw(boxes, sprites) for boxes in zip(*paths, strict=True)], [path[0] for path in paths])
    assert min(overlaps(history, path, target)[-1] for target, path in enumerate(paths)) > 0.7


@pytest.mark.parametrize("lead", [-10, -5, 0, 5])
def test_twins_that_meet_at_the_edge_of_a_wall_keep_their_ids(lead):
    paths = walk((240 + lead, 70), (10 + lead, 70), frames=70), walk((5, 72), (245, 72), frames=70)
    frames = [draw(boxes, [SPRITES[0]] * 2) for boxes in zip(*paths, strict=True)]
    for frame in frames:
        frame[:, 85:135] = 40
    history = run(frames, [path[0] for path in paths])
    assert min(overlaps(history, path, target)[-1] for target, path in enumerate(paths)) > 0.7


def test_a_target_that_has_left_does_not_take_a_stranger():
    leaving = walk((200, 70), (330, 70), (330, 70), (330, 70), frames=120)
    stranger = walk((400, 70), (400, 70), (280, 70), (120, 70), frames=120)
    history = run([draw(boxes) for boxes in zip(leaving, stranger, strict=True)], leaving[:1])
    assert not any(tracks[0].visible for tracks in history[40:])


@pytest.mark.parametrize("kind", ["flat", "noise", "vanished"])
def test_with_nothing_to_track_boxes_stay_bounded_and_confidence_low(kind):
    rng, box = np.random.default_rng(0), (100, 60, 30, 40)
    frames = {
        "flat": [np.full_like(GROUND, 90)] * 150,
        "noise": rng.integers(0, 256, (150, *GROUND.shape), np.uint8),
        "vanished": [draw([box])] * 5 + [np.zeros_like(GROUND)] * 145,
    }[kind]
    history = run(frames, [box])
    boxes = np.array([tracks[0].box for tracks in history])
    assert (abs(boxes[:, :2]) < 500).all() and (boxes[:, 2:] > 10).all() and (boxes[:, 2:] < 120).all()
    assert np.mean([tracks[0].confidence for tracks in history[10:]]) < 0.3


def test_a_target_that_comes_to_rest_stays_visible():
    path = np.vstack([walk((20, 60), (140, 60), frames=40), walk((140, 60), (140, 60), frames=400)])
    history = run([draw([box]) for box in path], path[:1])
    assert all(tracks[0].visible for tracks in history) and overlaps(history, path).min() > 0.75
