import numpy as np

from fastapa import fixations
from fastapa.testing import check_plugin


def test_keeps_the_contract():
    check_plugin("vegetation")


def test_finds_a_seedling_in_shade_that_the_default_channels_miss():
    field = np.full((480, 640, 3), (150, 115, 90), np.uint8)
    field[100:130, 450:480], field[330:360, 400:430] = (250, 250, 245), (200, 60, 40)  # A stone and a brick.
    field[290:320, 140:170] = 80, 150, 60
    field[:, :280] //= 5

    def miss(**options):
        return np.hypot(*(fixations(field, count=1, **options)[0] - (155, 305)))

    assert miss(channels=["vegetation"]) < 15
    assert miss() > 100
