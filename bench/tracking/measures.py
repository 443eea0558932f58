"""Scoring one run. Its tracks go through the file that `fastapa track` would write."""

import contextlib
import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from bench.score import mean_iou, read_mot
from bench.tracking.contenders import Csrt, follow
from bench.tracking.plays import Play, Shot
from fastapa.io.mot import mot_rows
from fastapa.kernels.boxes import area, common_area, iou
from fastapa.video import Track

_NEAR = 20  # Pixels between centres, as in OTB's precision.
_ON_TARGET, _WELL_ON_TARGET = 0.2, 0.5  # IoU.
_IN_THE_OPEN = 0.1  # The most of a target that other labelled boxes overlap.
CONFIDENCES = (0.0, 0.5, 0.8, 0.9, 1.01)
Measures = dict[str, float]


def track_eval(folder: Path, frames: int) -> Measures:
    """HOTA and identity switches, by TrackEval, of `ours/run.txt` against `gt.txt`."""
    with contextlib.redirect_stdout(io.StringIO()):  # It reports the data sets that it cannot read.
        import trackeval

    places = {"GT_FOLDER": str(folder), "GT_LOC_FORMAT": "{gt_folder}/gt.txt", "TRACKERS_FOLDER": str(folder)}
    layout = {"TRACKERS_TO_EVAL": ["ours"], "TRACKER_SUB_FOLDER": "", "SKIP_SPLIT_FOL": True}
    kind = {"BENCHMARK": "MOT15", "SEQ_INFO": {"run": frames}, "PRINT_CONFIG": False}
    dataset = trackeval.datasets.MotChallenge2DBox(places | layout | kind)
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("ours", "run"), "pedestrian")
    switches = trackeval.metrics.CLEAR({"PRINT_CONFIG": False}).eval_sequence(data)["IDSW"]
    return {"HOTA": float(trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean()), "switches": float(switches)}


def _judge(shot: Shot, target: int, track: Track, facts: dict[str, list[bool]]) -> None:
    """Add what one track in one frame says about precision, `visible` and `confidence`."""
    box, truth = np.array(track.box), shot.truth.get(target)
    overlap = 0.0 if truth is None else iou(box, truth)
    if track.visible:
        facts["visible is on target"].append(overlap > _ON_TARGET and shot.painted != target)
        band = np.searchsorted(CONFIDENCES, track.confidence, "right")
        facts[f"right at confidence {CONFIDENCES[band - 1]:g}+"].append(overlap >= _WELL_ON_TARGET)
    if truth is None:
        return
    facts["precision"].append(track.present and np.hypot(*(box[:2] + box[2:] / 2 - truth[:2] - truth[2:] / 2)) < _NEAR)
    if shot.painted == target:
        facts["covered is hidden"].append(not track.visible)
    elif sum(common_area(truth, other) for other in shot.truth.values()) < (1 + _IN_THE_OPEN) * area(truth):
        facts["open is visible"].append(track.visible)


def measure(tracker: Any, play: Play, shots: list[Shot]) -> Measures:
    """Run a tracker on one play of a sequence. CSRT cannot tell that a target has left, so it is told."""
    names = ["precision", "visible is on target", "open is visible", "covered is hidden"]
    facts: dict[str, list[bool]] = {name: [] for name in names}
    facts |= {f"right at confidence {least:g}+": [] for least in CONFIDENCES[:-1]}
    told = isinstance(tracker, Csrt)
    last = {target: index for index, shot in enumerate(play(shots) if told else ()) for target in shot.truth}
    ours, truths, started, seconds, looks, count = [], [], set(), 0.0, 0, 0
    for frame, (shot, tracks, spent) in enumerate(follow(tracker, play(shots), last), 1):
        ours.append(mot_rows(frame, {target: track for target, track in tracks.items() if track.present}))
        truths.append(mot_rows(frame, {target: Track(box, 1.0, True, 0, True) for target, box in shot.truth.items()}))
        for target in started.intersection(tracks):
            _judge(shot, target, tracks[target], facts)
            looks += tracks[target].looks
        seconds, count = seconds + spent, count + len(started.intersection(shot.truth))
        started.update(tracks)
    with tempfile.TemporaryDirectory() as name:
        tracks_file, truth_file = Path(name, "ours", "run.txt"), Path(name, "gt.txt")
        tracks_file.parent.mkdir()
        tracks_file.write_text("".join(ours))
        truth_file.write_text("".join(truths))
        scores = {"IoU": mean_iou(read_mot(truth_file), read_mot(tracks_file))} | track_eval(Path(name), len(ours))
    shares = {name: float(np.mean(values)) if values else np.nan for name, values in facts.items()}
    return scores | shares | {"seconds": seconds, "looks": looks, "target-frames": count}
