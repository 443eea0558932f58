"""`fastapa demo`."""

import time
from pathlib import Path

import click

from fastapa.cli.interrupting import reporting_ctrl_c
from fastapa.cli.track_request import Outputs
lazy from fastapa.cli.compiling import easing_a_first_run
lazy from fastapa.cli.demo_scene import Scene
lazy from fastapa.cli.demo_score import Examiner
lazy from fastapa.cli.recording import record

_OUTPUTS = Outputs(tracks=Path("demo-tracks.txt"), render=Path("demo.mp4"))


@click.command("demo", short_help="Track a scene of look-alikes; needs no input.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Draw another scene.")
@reporting_ctrl_c()
def command(seed: int) -> None:
    """Draw identical ladybirds that cross and pass under a plank, and track them as `fastapa track` would.

    Writes demo.mp4 and demo-tracks.txt in the current folder.
    """
    began = time.perf_counter()
    scene = Scene(seed)
    with easing_a_first_run(threads=None):
        examiner = Examiner(scene)
        record(scene, 1, None, examiner, _OUTPUTS, threads=None, progress=True)
    frames, targets, _ = scene.boxes.shape
    click.echo(
        f"Tracked {targets} identical ladybirds through {frames} frames, from their first boxes alone.\n"
        f"Accuracy: mean IoU {examiner.mean_iou:.3f}; {examiner.held} of {targets} ended on the right ladybird.\n"
        f"Speed: {examiner.frame_rate:.0f} frames a second (the tracker's median); "
        f"{time.perf_counter() - began:.1f} s in all, with drawing and encoding.\n"
        f"Wrote {_OUTPUTS.render} and {_OUTPUTS.tracks}."
    )
