import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import click
import pytest

from fastapa.batch import Job, map_trials, run_jobs
from fastapa.cli.batches import Batch, output_names
from tests.batch.work import shout, square
from tests.clusters import WITH_TESTS, dask_cluster, wait_for


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def jobs_for(*texts, ending="!"):
    jobs = []
    for index, text in enumerate(texts):
        source, target = Path(f"{index}.txt"), Path(f"out/{index}.txt")
        if not source.exists():
            source.write_text(text)
        jobs.append(Job(source.name, partial(shout, source, target, ending), [source], [target]))
    return jobs


def outcomes_of(jobs, **options):
    return sorted(run_jobs(jobs, **options), key=lambda outcome: outcome.index)


def attempts(index):
    return [int(line) for line in Path(f"{index}.log").read_text().split()]


@pytest.mark.parametrize("workers", [1, 2])
def test_trials_come_back_in_order_and_a_failure_is_raised(workers):
    assert map_trials(square, range(50), workers) == [number**2 for number in range(50)]
    assert map_trials(square, [], workers) == []
    with pytest.raises(RuntimeError, match="trial 1 failed: a negative number"):
        map_trials(square, [1, -1, 2], workers)


def test_bad_files_and_killed_workers_cost_no_other_result():
    outcomes = outcomes_of(jobs_for("a", "bad", "die once", "die always", "odd", "b"), workers=2, threads=3)
    assert [bool(outcome.error) for outcome in outcomes] == [False, True, False, True, False, False]
    assert outcomes[0].value == "0.txt with 3" and outcomes[1].error == "cannot shout that"
    assert "died 3 times" in outcomes[3].error and outcomes[4].warnings == ["4.txt is odd"]
    assert [len(attempts(index)) for index in range(6)] == [1, 1, 2, 3, 1, 1]
    assert Path("out/2.txt").read_text() == "DIE ONCE!"


def test_only_what_is_complete_for_the_same_inputs_and_settings_is_skipped():
    def skipped(ending="!", **options):
        jobs = jobs_for("a", "b", "c", "d", "bad", ending=ending)
        return [outcome.skipped for outcome in outcomes_of(jobs, **{"workers": 1} | options)]

    assert skipped(workers=2) == [False] * 5
    assert skipped(threads=2) == [True, True, True, True, False]
    Path("0.txt").write_text("another input")
    Path("out/1.txt").unlink()
    Path("out/2.txt").write_text("")
    assert skipped() == [False, False, False, True, False]
    assert skipped(redo=True) == skipped("?") == skipped("!") == [False] * 5


def test_no_job_starts_if_one_would_overwrite_anothers_input():
    first, second = jobs_for("a", "b")
    with pytest.raises(ValueError, match="would overwrite"):
        outcomes_of([first, Job("second", second.call, second.inputs, first.inputs)])
    assert not Path("out").exists()


def test_a_real_cluster_survives_a_bad_file_and_a_killed_worker(tmp_path_factory):
    jobs = jobs_for("a", "die once", "bad", "odd")
    with dask_cluster(tmp_path_factory.mktemp("elsewhere"), workers=2) as address:
        outcomes = outcomes_of(jobs, cluster=address)
        assert map_trials(square, range(5), cluster=address) == [0, 1, 4, 9, 16]
    assert [outcome.error for outcome in outcomes] == [None, None, "cannot shout that", None]
    assert outcomes[3].warnings == ["3.txt is odd"]
    assert len(set(attempts(1))) == 2 and Path("out/1.txt").read_text() == "DIE ONCE!"
    assert [outcome.skipped for outcome in outcomes_of(jobs, workers=1)] == [True, True, False, True]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_batch_leaves_no_worker_and_resumes(how):
    psutil = pytest.importorskip("psutil")
    jobs = jobs_for("a", "hang once")
    script = "from tests.batch.test_batch import *; Batch(workers=2).run(jobs_for('a', 'hang once'))"
    with subprocess.Popen([sys.executable, "-c", script], env=WITH_TESTS, stderr=subprocess.PIPE, text=True) as parent:
        wait_for(lambda: Path("out/.fastapa-done/0.txt").exists() and Path("1.log").exists() and attempts(1))
        worker = psutil.Process(attempts(1)[0])
        os.kill(parent.pid, how)
        errors = parent.communicate(timeout=30)[1]  # Ends only when the workers, too, have let go of the pipe.
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    assert how == signal.SIGKILL or "the same command does the rest" in errors
    assert [outcome.skipped for outcome in outcomes_of(jobs)] == [True, False]


def test_the_report_names_each_failure_and_counts(capsys):
    with pytest.raises(click.ClickException, match="1 of 2 done, 1 failed"):
        Batch(workers=1, threads=1).run(jobs_for("a", "bad"))
    assert capsys.readouterr() == ("0.txt with 1\n", "Failed: 1.txt: cannot shout that\n")


@pytest.mark.parametrize(
    ("inputs", "names"),
    [
        ("x/a.mp4 y/b.mp4", "a b"),
        ("d/x/video.mp4 d/y/video.mp4", "x-video y-video"),
        ("a.png A.jpg", "a.png A.jpg"),
    ],
)
def test_outputs_get_different_names(inputs, names):
    assert output_names([Path(name) for name in inputs.split()]) == names.split()
