"""A look: cut a window out of the frame, describe it, and list the places in it that resemble the target."""

from typing import Any

import numpy as np
from numba import float32 as f32

from fastapa.kernels import atomic
from fastapa.kernels.background import foreground, weigh_by_motion
from fastapa.kernels.colour_gains import bin_colours, look_up
from fastapa.kernels.correlation import GAINS, respond
from fastapa.kernels.fourier import AREA, FINE, SIDE, forward
from fastapa.kernels.jit import inline, lean
from fastapa.kernels.memory import address_of, copy, view
from fastapa.kernels.signature import bin_tones
from fastapa.kernels.window import box_means
from fastapa.video.features import HALVED, cut_out, describe, mark_clear
from fastapa.video.peaks import list_peaks
from fastapa.video.rating import enough, rate_peaks
from fastapa.video.searching import search, try_turn
from fastapa.video.state import (
    FILTER,
    IDLE,
    MEMORY,
    PLANES,
    SPECTRA,
    TO_LEARN,
    TO_LOOK,
    Picture,
    Roster,
    window_of,
)


@lean
def attend(
    picture: Picture, roster: Roster, channels: np.ndarray, taper: np.ndarray, settings: Any, work: np.ndarray
) -> int:
    """Look for each target whose duty it is, until it is found or has had the looks that it is allowed.

    Several threads may run this at once. Returns the index of a channel that was not finite, else -1.
    """
    frame, start, row = picture.frame, address_of(work), work.strides[0]
    spare, weights = view(start, (row // 4,), f32), view(start + row, (AREA,), f32)
    maps, image = view(start + 2 * row, (4, FINE, FINE), f32), view(start + HALVED * row, (3, FINE, FINE), f32)
    for index in range(len(roster.targets)):
        if not atomic.replace(roster.duties, index, TO_LOOK, IDLE):
            continue
        target, peaks, sight = roster.targets[index], roster.peaks[index], roster.sights[index]
        model, trust = roster.models[index], target.trust if picture.stride else 0.0
        while target.looks < target.allowed:
            if not target.aimed:
                best = rate_peaks(target, peaks, trust, settings)
                if best >= 0 and peaks[best].merit >= enough(target, settings):
                    break
                turned = best >= 0 and try_turn(target, peaks[best], settings)
                if not (turned or search(picture, target, sight, roster.places, settings, work)):
                    break
            window = window_of(target, target.aim_x, target.aim_y, target.aim_angle)
            target.visits[target.looks, 0], target.visits[target.looks, 1] = window.x, window.y
            target.aimed, target.looks = False, target.looks + 1

            cut_out(picture, window, work)
            mark_clear((frame.shape[0], frame.shape[1]), window, roster.places, index, settings, sight.clear)
            if picture.stride:
                moving = view(address_of(sight.moving), (FINE, FINE), f32)
                foreground(frame, picture.background, picture.stride, window, spare, moving)
            _weigh_cells(sight, f32(settings.still_mask * trust), weights)
            planes, spectra = model[PLANES], model[SPECTRA]
            faulty = describe(picture, window, channels, weights, settings, work, planes)
            if faulty >= 0:
                return faulty
            for band in range(len(planes)):
                for i in range(AREA):
                    spectra[band, i] = planes[band, i] * taper[i]
                forward(spectra[band], spare, spectra[band])
            respond(model[FILTER + GAINS], model[MEMORY], settings.memory_mix, spectra, spare, maps[0])
            _score_colours(image, target, sight, trust, settings, spare, maps)
            list_peaks(maps, window, target, peaks, sight, spare)
        atomic.replace(roster.duties, index, IDLE, TO_LEARN)
    return -1


@inline
def _weigh_cells(sight: Any, strength: float, weights: np.ndarray) -> None:
    """Write each cell's weight: how clear it is, and less where all of it is background."""
    for y in range(SIDE):
        for x in range(SIDE):
            upper = max(abs(sight.moving[2 * y, 2 * x]), abs(sight.moving[2 * y, 2 * x + 1]))
            moving = max(upper, abs(sight.moving[2 * y + 1, 2 * x]), abs(sight.moving[2 * y + 1, 2 * x + 1]))
            clear = f32(0.5) * (sight.clear[2 * y, 2 * x] + sight.clear[2 * y + 1, 2 * x + 1])
            weights[y * SIDE + x] = clear * (f32(1) - strength * (f32(1) - moving))


@inline
def _score_colours(
    image: np.ndarray, target: Any, sight: Any, trust: float, settings: Any, spare: np.ndarray, maps: np.ndarray
) -> None:
    """Write the box's mean colour gain and moving share at each place to `maps[1:3]`, and mix the first into the score.

    What learning will need of the pixels is kept in `sight`.
    """
    colour, moving = maps[1], maps[2]
    bins = view(address_of(sight.bins), (FINE, FINE), np.uint16)
    bin_tones(image, sight.tones)
    copy(address_of(sight.moving), address_of(moving), moving.nbytes)
    bin_colours(image, bins)
    look_up(bins, sight.colours, colour)
    weigh_by_motion(moving, trust, colour)
    masking = f32(settings.signature_mask * trust)
    for y in range(FINE):
        for x in range(FINE):
            clear = sight.clear[y, x]
            colour[y, x] *= f32(0.5) + f32(0.5) * clear
            sight.own[y, x] = clear * clear * (f32(1) - masking * (f32(1) - moving[y, x]))
    copy(address_of(colour), address_of(sight.gains), colour.nbytes)
    reach = round(2 * target.half_x), round(2 * target.half_y)
    box_means(colour, reach, spare, colour)
    if trust > 0:
        box_means(moving, reach, spare, moving)
    mix = f32(settings.colour_mix)
    for y in range(FINE):
        for x in range(FINE):
            maps[0, y, x] += mix * (colour[y, x] - maps[0, y, x])
