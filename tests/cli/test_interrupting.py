import subprocess
import sys

DEAF = """
import contextlib, signal, time
from fastapa.cli.interrupting import reporting_ctrl_c

with reporting_ctrl_c():
    with contextlib.suppress(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
    time.sleep(60)
"""


def test_ctrl_c_ends_a_command_even_if_its_exception_is_dropped():
    result = subprocess.run([sys.executable, "-c", DEAF], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (130, "Error: interrupted\n")
