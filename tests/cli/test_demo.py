import os
import re
import subprocess
import sys

import numpy as np
import pytest

from bench.score import mean_iou, read_mot
from fastapa.cli.demo_scene import LAYOUT, Scene
from fastapa.io.video import open_video
from fastapa.kernels.boxes import iou


def test_the_scene_has_crossings_and_hides_ladybirds_whole():
    boxes = Scene(0).boxes
    crossings = np.triu(iou(boxes[:, :, None], boxes[:, None]).max(0) > 0.3, 1)
    hidden = (boxes[..., 0] >= LAYOUT.plank[0]) & (boxes[..., 0] + boxes[..., 2] <= LAYOUT.plank[1])
    assert crossings.sum() >= 3 and hidden.any(0).sum() >= 6


def test_the_demo_prints_its_files_true_accuracy_and_a_second_run_compiles_nothing(tmp_path):
    command = [sys.executable, "-m", "fastapa", "demo"]
    for _ in range(2):
        environment = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
        printed = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
        if "data saved" not in printed.stdout:
            break
    assert "data loaded" in printed.stdout and "data saved" not in printed.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["demo-tracks.txt", "demo.mp4"]
    boxes = Scene(0).boxes + np.array([1, 1, 0, 0])
    truth = {(frame + 1, target + 1): boxes[frame, target] for frame, target in np.ndindex(boxes.shape[:2])}
    accuracy = mean_iou(truth, read_mot(tmp_path / "demo-tracks.txt"))
    assert float(re.search(r"mean IoU ([\d.]+)", printed.stdout)[1]) == pytest.approx(accuracy, abs=0.001)
    assert accuracy > 0.6 and open_video(tmp_path / "demo.mp4").length == LAYOUT.frames
