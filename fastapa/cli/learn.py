"""`fastapa learn`."""

import functools
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
lazy from tqdm import tqdm

from fastapa.files import refuse_overwriting
from fastapa.threads import MOST_THREADS
lazy from fastapa.attention import Gains, fixations, learn_gains
lazy from fastapa.attention.selection import contains
lazy from fastapa.io.gains_plot import draw_gains
lazy from fastapa.io.labels import Marked, read_labels

_PATH = click.Path(path_type=Path, readable=False)
_FIXATIONS = 5
_PLOTS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")


@click.command("learn", short_help="Learn the gains that find a kind of object.")
@click.argument("folder", type=_PATH)
@click.option("--boxes", type=_PATH, required=True, help="CSV of image,label,left,top,width,height, or COCO JSON.")
@click.option("--label", "labels", multiple=True, metavar="NAME", help="The label of the targets. Repeatable.")
@click.option("-o", "--output", type=_PATH, required=True, help="The gains, as JSON.")
@click.option("--plot", type=_PATH, help="The picture of the gains by band. [default: OUTPUT-bands.png]")
@click.option(
    "--method",
    type=click.Choice(["discriminative", "snr"], case_sensitive=False),
    default="discriminative",
    show_default=True,
    help='"snr" is that of Navalpakkam and Itti.',
)
@click.option(
    "--knowledge",
    type=click.Choice(["T0D0", "T1D0", "T0D1", "T1D1"], case_sensitive=False),
    help="With snr: whether the target (T) and the distractors (D) are known. [default: T1D1]",
)
@click.option(
    "--channel", "channels", multiple=True, metavar="NAME", help='A feature channel, or "default". Repeatable.'
)
@click.option(
    "--hold-out",
    type=click.FloatRange(0, 0.9),
    default=0.2,
    show_default=True,
    metavar="SHARE",
    help="The share of the images on which gains from the rest are tried. The saved gains use them all.",
)
@click.option("--threads", type=click.IntRange(1, MOST_THREADS), metavar="N", help="[default: all cores]")
def command(
    folder: Path, boxes: Path, labels: tuple[str, ...], output: Path, plot: Path | None, hold_out: float, **how: Any
) -> None:
    """Learn gains from the marked objects in the images of FOLDER, for `saliency --gains` and `track --find`.

    Mark every target in each image that you list: all the rest of it is learnt as background.
    """
    plot = plot or output.with_name(f"{output.stem}-bands.png")
    if plot.suffix.lower() not in _PLOTS:
        raise click.UsageError(f"the name of the plot must end with one of {', '.join(_PLOTS)}")
    if not boxes.exists() and (folder / boxes).is_file():
        boxes = folder / boxes
    marked = read_labels(boxes, folder, labels)
    refuse_overwriting([boxes, *(each.path for each in marked)], [output, plot])
    for path in (output, plot):
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"cannot write {path}: {'it is a' if path.is_dir() else 'there is no such'} folder")
    random.Random(0).shuffle(marked)  # Learning goes batch by batch, and each should be like the whole.
    how["channels"] = how["channels"] or "default"
    learn = functools.partial(_learn, how=how)
    gains = learn(marked, "Learning")
    gains.save(output)
    draw_gains(plot, gains)
    targets = sum(len(each.boxes) for each in marked)
    click.echo(f"Learnt from {targets:,} boxes in {len(marked):,} images: {output}, {plot}")
    click.echo(f"SNR: {gains.snr_before:.1f} dB before, {gains.snr_after:.1f} dB after")
    if hold_out:
        click.echo(_trial(marked, hold_out, learn, how["threads"]))


def _learn(marked: Sequence[Marked], task: str, how: dict[str, Any]) -> Gains:
    with tqdm(marked, task, unit="image", disable=None, leave=False) as each_in_turn:
        return learn_gains((each.read() for each in each_in_turn), (each.boxes for each in marked), **how)


def _trial(marked: Sequence[Marked], share: float, learn: Callable[..., Gains], threads: int | None) -> str:
    """Learn again without some of the images, and say how often their targets are fixated."""
    with_targets = [each for each in marked if len(each.boxes)]
    if len(with_targets) < 2:
        return "No image was held out, since only one has a target"
    held = set(with_targets[: min(max(round(share * len(with_targets)), 1), len(with_targets) - 1)])
    gains = learn([each for each in marked if each not in held], "Holding out")
    first, soon = [0, 0], [0, 0]
    for each in held:
        image = each.read()
        for index, given in enumerate((gains, None)):
            hits = contains(each.boxes, fixations(image, given, _FIXATIONS, threads=threads))
            first[index] += bool(hits[0].any())
            soon[index] += bool(hits.any())
    return (
        f"Held-out images hit at the first fixation: {first[0]} of {len(held)} ({first[0] / len(held):.0%}); "
        f"within {_FIXATIONS}: {soon[0]} ({soon[0] / len(held):.0%}). With no gains: {first[1]} and {soon[1]}"
    )
