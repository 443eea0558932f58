import numpy as np

from fastapa.io import path_plot
from fastapa.io.rendering import Renderer, colour_of
from fastapa.io.video_source import Frame
from fastapa.kernels.drawing import draw_lines
from fastapa.video import Track

BLACK = np.zeros((450, 800, 3), np.uint8)


def track_at(left, top, visible=True, looks=1):
    return Track(box=(left, top, 70, 70), confidence=1.0, visible=visible, looks=looks, present=True)


def naive_lines(image, lines):
    y, x = np.indices(image.shape[:2]) + 0.5
    for x0, y0, x1, y1, thickness, *colour, opacity in lines:
        points = np.linspace(x0 + 1j * y0, x1 + 1j * y1, 2000)
        distance = np.abs((x + 1j * y)[..., None] - points).min(-1, keepdims=True)
        image = image + (np.array(colour) - image) * opacity * (thickness / 2 + 0.5 - distance).clip(0, 1)
    return image


def test_lines_match_their_naive_twin_also_past_the_edges():
    rng = np.random.default_rng(0)
    lines = rng.uniform([-9] * 4 + [1, 0, 0, 0, 0], [35] * 4 + [4, 255, 255, 255, 1], (12, 9))
    lines[0, :4], lines[1, :4] = 10, (1e30, -1e30, 1e30, -1e30)
    image = rng.integers(0, 256, (20, 26, 3), np.uint8)
    expected = naive_lines(image, lines)
    draw_lines(image, lines)
    assert np.abs(image - expected).max() < 2


def test_a_frame_shows_boxes_trails_and_shares():
    renderer = Renderer()
    for left in range(100, 200, 5):
        image = renderer.draw(BLACK, {1: track_at(left, 100, looks=3), 2: track_at(400, 300, visible=False)})
    assert image[170, 195:265].any(-1).all() and 0.5 < image[370, 400:470].any(-1).mean() < 0.8
    assert image[135, 140:190].any(-1).all() and not image[135, 100:130].any()
    assert (image[-1, :600] == colour_of(1)).all() and (image[-1, 600:] == colour_of(2)).all()
    assert not renderer.draw(BLACK, {}).any()


def test_the_labels_of_targets_in_one_place_do_not_hide_each_other():
    image = Renderer().draw(BLACK, {target: track_at(100, 100) for target in (1, 2, 3)})
    assert all((image[:400] == colour_of(target)).all(-1).sum() > 100 for target in (1, 2, 3))


def test_labels_fit_a_tiny_frame_and_boxes_outside_it():
    assert Renderer().draw(BLACK[:4, :5], {123456: track_at(-300, 9000)}).any()


def test_a_long_path_is_thinned_evenly(monkeypatch):
    monkeypatch.setattr(path_plot, "_MOST_POINTS", 100)
    plot = path_plot.PathPlot()
    for index in range(1000):
        plot.add(Frame(index + 1, 0, 1, BLACK), {1: track_at(index, 0), 2: track_at(0, index)})
    assert plot._points[: plot._count, 0].tolist() == np.arange(0, 1000, 32).repeat(2).tolist()
