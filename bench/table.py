"""Run the benchmarks, and write their figures into docs/speed.md. Rows that are not run keep theirs.

python -m bench.table [--data FOLDER] [--rows REGEX]
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.comparison import Comparison, all_comparisons

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "speed.md"
_COLUMNS = "Job", "Through", "Size", "Cores", "fastapa", "Beside, and the ratio", "Peak memory"
_HEADER = f"| {' | '.join(_COLUMNS)} |\n|---|---|---|--:|--:|---|--:|\n"


def _measure(cores: int, options: list[str]) -> tuple[dict[tuple[str, str], dict], int]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        report.touch()  # Nothing is written if no row matches.
        command = ["pytest", "bench", "-q", f"--cores={cores}", f"--benchmark-json={report}", "--benchmark-quiet"]
        status = subprocess.run([sys.executable, "-m", *command, *options], cwd=ROOT).returncode
        results = json.loads(report.read_text() or "{}").get("benchmarks", [])
    return {(each["group"], each["extra_info"]["side"]): each for each in results}, status


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def _time(seconds: float) -> str:
    unit, size = next((each for each in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= each[1]), ("ns", 1e-9))
    return f"{_rounded(seconds / size)} {unit}"


def _start(row: Comparison) -> str:
    return f"| {row.feature} | {row.interface} | {row.size} |"


def _line(row: Comparison, ours: dict, peer: dict | None) -> str:
    def best(result: dict) -> float:
        return min(result["stats"]["min"], result["extra_info"]["trials"][result["extra_info"]["name"]])

    times = peer["extra_info"]["trials"] | {peer["extra_info"]["name"]: best(peer)} if peer else {}
    beside = "; ".join(
        f"{name} {_time(times[name] / row.units)}, **{_rounded(times[name] / best(ours))}×**"
        for name in sorted(times, key=times.get)
    )
    memory = f"{_rounded(max(ours['extra_info']['peak'] / 1e6, 0.1))} MB"
    return f"{_start(row)} {row.cores} | {_time(best(ours) / row.units)}/{row.unit} | {beside} | {memory} |\n"


def main(options: list[str]) -> int:
    rows, results, failed = all_comparisons(), {}, 0
    for cores in sorted({row.cores for _, row in rows}):
        found, status = _measure(cores, options)
        results, failed = results | found, failed or status
    page = PAGE.read_text(encoding="utf-8")
    before, tables = page.splitlines(keepends=True), dict.fromkeys((area for area, _ in rows), _HEADER)
    for area, row in rows:
        if ours := results.get((row.name, "fastapa")):
            tables[area] += _line(row, ours, results.get((row.name, "peer")))
        else:
            tables[area] += next((line for line in before if line.startswith(_start(row))), "")
    for area, table in tables.items():
        start, end = f"<!-- {area} -->\n", "<!-- end -->"
        old = re.search(f"{start}.*?{end}", page, re.DOTALL)
        page = page.replace(old[0], start + table + end) if old else f"{page}\n## {area}\n\n{start}{table}{end}\n"
    PAGE.write_text(page, encoding="utf-8")
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
