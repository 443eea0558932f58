import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from fastapa.cli.main import main
from fastapa.plugin import Rule
from fastapa.plugin.registry import registered
from tests import exact

TIMES = np.arange(60) / 2
TRUTH, SEEN = exact.drawn(exact.constant_velocity(2, 0.3), [50, 30, 1, 0], TIMES, [1, 1])
ROWS = [(time, "Zoë", *seen.round(3)) for time, seen in zip(TIMES, SEEN, strict=True)]
CLEAN = "time,target,x,y\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(*arguments):
    return CliRunner().invoke(main, ["filter", *arguments], catch_exceptions=False)


def columns(path="out.csv"):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}


def filtered(text, *options, encoding="utf-8"):
    Path("in.csv").write_text(text, encoding)
    result = invoke("in.csv", "-o", "out.csv", *options)
    assert result.exit_code == 0, result.output
    return columns()


def error_of(table):
    """As a multiple of the error of a Kalman filter that knows the model."""
    best = exact.kalman(exact.constant_velocity(2, 0.3), np.eye(2), TRUTH[0], 1e6 * np.eye(4), SEEN, TIMES).mean
    errors = np.array([table["x"], table["y"]], float).T - TRUTH[:, :2]
    return np.linalg.norm(errors) / np.linalg.norm((best - TRUTH)[:, :2])


def test_a_plain_table_needs_no_options():
    Path("in.csv").write_text(CLEAN, "utf-8")
    result, table = invoke("in.csv", "-o", "out.csv"), columns()
    assert ",".join(table) == "time,target,x,y,x_sd,y_sd,vx,vy,vx_sd,vy_sd,outlier"
    assert table["time"] == list(map(str, TIMES)) and set(table["target"]) == {"Zoë"}
    assert error_of(filtered(CLEAN, "--smooth")) < 0.7 < error_of(table) < 1.1
    assert "Sensor noise (estimated): x " in result.stdout and "Motion noise" in result.stdout and not result.stderr


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace(",", ";").replace(".", ","), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        ("Field work, spring\n\n" + CLEAN.replace("\n1", "\n,,,\n1"), "utf-8"),
        (CLEAN.replace("time,target,x,y", "Time (s), TARGET ,X [m],Y [m]"), "utf-8"),
    ],
    ids=["semicolons", "tabs", "bom", "title", "header"],
)
def test_tables_as_spreadsheets_save_them(text, encoding):
    assert filtered(text, encoding=encoding) == filtered(CLEAN)


def test_other_names_and_dates():
    text = "who,when,east,north\n" + "".join(f"{who},2024-02-29T23:59:{t:04.1f}Z,{x},{y}\n" for t, who, x, y in ROWS)
    table, plain = filtered(text, "--time", "when", "--target", "who", "--columns", "east,north"), filtered(CLEAN)
    assert table["when"][1] == "2024-02-29T23:59:00.5Z"
    assert (table["east"], table["north_velocity"]) == (plain["x"], plain["vy"])


def test_names_stay_as_they_are_and_never_become_formulas():
    table = filtered('time,target,x\n0,007,1\n0,7,2\n0,"a, ""b""",3\n0,=1+1,4\n0,NA,5\n')
    assert table["target"] == ["007", "7", 'a, "b"', "'=1+1", "NA"]
    assert list(map(float, table["x"])) == [1, 2, 3, 4, 5]


def test_an_outlier_is_marked_and_reported():
    Path("in.csv").write_text(CLEAN.replace(str(ROWS[20][2]), "1050"), "utf-8")
    assert "row 22: left out a reading" in invoke("in.csv", "-o", "out.csv").stderr
    assert columns()["outlier"].index("1") == 20 and error_of(columns()) < 1.1


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("time,target,x\n0,a,1\n\n1,a,two\n", [], "row 4, column x: 'two' is not a finite number"),
        ("time,target,x\n0,a,inf\n", [], "row 2, column x"),
        ("time,target,x\n0,a,1e300\n", [], "row 2, column x"),
        ("time,target,x\n0,a,1\n,a,2\n", [], "row 3, column time"),
        ("time,target,x\n0,a,1\n1,,2\n", [], "row 3, column target"),
        ("time,target,x\n01/02/2024,a,1\n03/02/2024,a,2\n", [], "give the date format"),
        ("time,target,x\n0,a,1,5\n", [], "row 2 has more cells"),
        ("time,animal,x\n0,a,1\n", [], "--target (there are animal)"),
        ("time,x\n0,1\n0,50\n1,2\n1,51\n", [], "repeat, but it has no column named target"),
        ("when,target,x\n0,a,1\n", [], "no column named time"),
        ("time,target,x\n0,a,\n", [], "nothing to filter"),
        ("time,target,x\n", [], "0 rows"),
        ("", [], "is empty"),
        (CLEAN, ["--motion", "brownian"], "choose from constant-velocity"),
        (CLEAN, ["--set", "motion.speed=3"], "takes dims, noise"),
        (CLEAN, ["--noise", "1,2,3"], "one for each of x, y"),
        (CLEAN, ["--noise", "-1"], "none below 0"),
        (CLEAN, ["--plot", "plot.doc"], ".png"),
        (CLEAN, ["--plot", "absent/plot.png"], "no folder"),
        (CLEAN, ["-o", "in.csv"], "would overwrite the input"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_fault_is_named_and_nothing_is_written(text, options, message):
    Path("in.csv").write_text(text, "utf-8")
    Path("out.csv").write_text("precious")
    result = invoke("in.csv", "-o", "out.csv", *options)
    assert result.exit_code and message in result.stderr.splitlines()[-1]
    assert {path.name: path.read_text("utf-8") for path in Path().iterdir()} == {"in.csv": text, "out.csv": "precious"}


def test_the_seed_fixes_the_particles():
    first, again, other = (filtered(CLEAN, "--particles", "500", "--seed", seed) for seed in "112")
    assert first == again != other


@pytest.mark.parametrize(
    "options",
    [
        *(["--allocation", name] for name, entry in registered(Rule).items() if entry.package == "fastapa"),
        ["--likelihood", "student-t", "--set", "likelihood.degrees=8"],
        ["--likelihood", "linear-sensor", "--set", "likelihood.matrix=[[1,0],[0,1]]"],
        ["--motion", "random-walk"],
        ["--motion", "oscillator", "--set", "motion.omega=0.001"],
        ["--motion", "linear-gaussian", "--set", "motion.transition=[[1,0],[0,1]]"],
        ["--start", "50,30,1,0", "--start-sd", "1"],
    ],
    ids=" ".join,
)
def test_built_in_plugins_by_name(options):
    assert error_of(filtered(CLEAN, *options)) < 1.25


def test_range_and_bearing_become_positions():
    place = TRUTH[:, 0] + 1j * TRUTH[:, 1] - 200
    seen = np.random.default_rng(0).normal([abs(place), np.angle(place)], [[1], [0.007]])
    text = "time,range,bearing\n" + "".join(f"{t},{r},{b}\n" for t, r, b in zip(TIMES, *seen, strict=True))
    options = "--columns", "range,bearing", "--likelihood", "range-bearing", "--set", "likelihood.sensor=200,0"
    assert error_of(filtered(text, *options)) < 1.1


PACKAGE = """
import numpy as np
from fastapa.plugin import Likelihood, hook

def laplace(states, observation, step, scale, out):
    out[:] = -np.nansum(abs(states[: len(observation)] - observation[:, None]) / scale + np.log(2 * scale), 0)

@hook
def fastapa_likelihoods():
    return {"two-sided": lambda noise=1.0: Likelihood(laplace, parameters=noise)}
"""


def test_another_packages_plugin_by_name():
    Path("extra.py").write_text(PACKAGE)
    Path("extra-1.dist-info").mkdir()
    Path("extra-1.dist-info/METADATA").write_text("Name: extra\nVersion: 1\n")
    Path("extra-1.dist-info/entry_points.txt").write_text("[fastapa]\nextra = extra\n")
    Path("in.csv").write_text(CLEAN, "utf-8")
    command = [sys.executable, "-m", "fastapa", "filter", "in.csv", "-o", "out.csv", "--likelihood", "two-sided"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(Path.cwd())})
    assert error_of(columns()) < 1.1


def test_a_plot():
    filtered(CLEAN.replace("Zoë", "$\\frac$ 한"), "--plot")
    with Image.open("out.png") as picture:
        pixels = np.asarray(picture.convert("RGB"), int)
    assert np.mean(pixels[..., 2] > pixels[..., 0] + 10) > 0.005


def test_many_tables_go_on_past_a_bad_one():
    wanted = filtered(CLEAN)
    Path("bad.csv").write_text("time,target,x\n0,a,?\n")
    result = invoke("bad.csv", "in.csv", "-o", "all", "--workers", "1")
    assert result.exit_code == 1 and "bad.csv, row 2, column x" in result.stderr
    assert columns("all/in-estimates.csv") == wanted and not Path("all/bad-estimates.csv").exists()
