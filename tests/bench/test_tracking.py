import numpy as np
import pytest

from bench.speed.tracker import drawn
from bench.tracking.contenders import CONTENDERS
from bench.tracking.measures import measure
from bench.tracking.plays import PLAYS

SHOTS = drawn(2, 120, 240, 40)


@pytest.mark.parametrize("play", PLAYS)
def test_every_play_keeps_the_truth_on_its_target(play):
    for shot in PLAYS[play](SHOTS):
        left, top, width, height = shot.truth[0].astype(int)
        patch = shot.image[top : top + height, left : left + width]
        x, y = SHOTS[0].truth[0][:2].astype(int)
        sprite = SHOTS[0].image[y : y + height, x : x + width]
        assert np.array_equal(patch, sprite[:, ::-1] if play == "mirrored" else sprite) == (shot.painted != 0)


def test_trackeval_reads_our_rows():
    pytest.importorskip("trackeval")
    scores = measure(CONTENDERS["fastapa"](0), PLAYS["forward"], SHOTS)
    assert scores["HOTA"] > 0.8 and scores["IoU"] > 0.8 and scores["switches"] == 0 and scores["target-frames"] == 78
