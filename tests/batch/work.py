"""Jobs that workers can import."""

import os
import signal
import time
import warnings


def square(number):
    if number < 0:
        raise ValueError("a negative number")
    return number**2


def shout(source, target, ending="!", *, threads):
    """Copy a text in capitals, after doing what it says. Each attempt leaves its process id in a log."""
    text, log = source.read_text(), source.with_suffix(".log")
    is_first = not log.exists()
    with log.open("a") as file:
        print(os.getpid(), file=file)
    if text == "bad":
        raise ValueError("cannot\nshout that")
    if text == "odd":
        warnings.warn(f"{source.name} is odd", stacklevel=1)
    if text == "die always" or (text == "die once" and is_first):
        os.kill(os.getpid(), signal.SIGKILL)
    if text == "hang once" and is_first:
        time.sleep(60)
    target.write_text(text.upper() + ending)
    return f"{source.name} with {threads}"
