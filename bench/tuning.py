"""Does tuning a rule help, offline or online? Run `python -m bench.tuning`.

Each rule is tuned on one scene, toward each of three aims, and is then scored on scenes that the tuner never saw.
"""

import click

from bench.paper.tables import markdown
from fastapa import tune
from fastapa.batch import map_trials
from fastapa.plugin import Rule
from fastapa.plugin.registry import factory_of
from fastapa.testing import Score, Trial, compare_rules
from fastapa.testing.scenes import errors, scene

RULES = "variance", "variance-online", "neyman", "kld", "ess", "surprise"
AIMS = "no truth", "truth", "lost share"
SCENE, PARTICLES, TUNING_SEED = "burst", 64, 100_000


def _tuned(job: tuple[str, str]) -> dict[str, float]:
    name, aim = job
    trial = Trial(*scene(SCENE, TUNING_SEED, targets=64))
    truth = trial.truth[..., :2] if aim == "truth" else None
    loss = (lambda history: errors(trial.truth, history.mean)[0]) if aim == "lost share" else None
    return tune(name, lambda rule: trial.filter(rule, PARTICLES), trial.observations, truth, loss=loss).parameters


def _cell(score: Score) -> str:
    return f"{score.lost:.2%}; {score.error:.2f}"


@click.command()
@click.option("--seeds", default=64, type=click.IntRange(4), help="The number of held-out scenes.")
@click.option("--workers", type=int, help="Local processes. By default, one for each core.")
@click.option("--cluster", metavar="ADDRESS", help="Use the Dask cluster with this scheduler instead.")
def main(seeds: int, workers: int | None, cluster: str | None) -> None:
    """Print each rule's lost share and median error, before and after tuning."""
    jobs = [(name, aim) for name in RULES for aim in AIMS]
    settings = dict(zip(jobs, map_trials(_tuned, jobs, workers, cluster), strict=True))
    rules = {name: name for name in RULES} | {str(job): factory_of(Rule, job[0])(**settings[job]) for job in jobs}
    scores = {
        each.rule: each
        for each in compare_rules(rules, SCENE, [PARTICLES], seeds, most_saving=2, workers=workers, cluster=cluster)
    }
    rows = [["equal", _cell(scores["equal"]), "", "", "", ""]]
    for name in RULES:
        found = ", ".join(f"{key} {value:.2g}" for key, value in settings[name, AIMS[-1]].items())
        rows.append([name, *(_cell(scores[str(key)]) for key in (name, *((name, aim) for aim in AIMS))), found])
    click.echo(markdown(["Rule", "As it comes", *(f"Tuned: {aim}" for aim in AIMS), "The last one's settings"], rows))


if __name__ == "__main__":
    main()
