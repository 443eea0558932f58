import threading
import time

import pytest

from fastapa.files import refuse_overwriting, replacing
from fastapa.threads import spread, thread_count


def test_spread_keeps_the_order_and_uses_the_threads():
    together = threading.Barrier(3, timeout=30)
    assert spread(lambda item: (together.wait(), 2 * item)[1], range(9), 3) == list(range(0, 18, 2))


def test_a_failure_is_raised_once_all_work_has_ended():
    together, ended = threading.Barrier(2, timeout=30), []

    def work(item):
        together.wait()
        if item == 0:
            raise KeyError(item)
        time.sleep(0.2)
        ended.append(item)

    with pytest.raises(KeyError):
        spread(work, range(50), 2)
    assert ended == [1]


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2", 10_000])
def test_a_bad_number_of_threads(threads):
    with pytest.raises(ValueError, match="threads must be a whole number"):
        thread_count(threads)


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    path, link = tmp_path / "a.txt", tmp_path / "link.txt"
    path.write_text("old")
    path.chmod(0o600)
    link.symlink_to(path)
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    with replacing(link) as draft:
        draft.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777, sorted(tmp_path.iterdir())) == ("new", 0o600, [path, link])


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "a").touch()
    (tmp_path / "b").hardlink_to(tmp_path / "a")
    with pytest.raises(ValueError, match="would overwrite the input"):
        refuse_overwriting([tmp_path / "a"], [None, tmp_path / "b"])
    with pytest.raises(ValueError, match="another output"):
        refuse_overwriting([], [tmp_path / "c", tmp_path / "." / "c"])
