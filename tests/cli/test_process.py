"""The command as a process: pipes, terminals, encodings and what it imports."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from specification import example_request

COMMAND = [sys.executable, "-m", "oddsmith"]
LONG_SIMULATION = [*COMMAND, "death-roll", "10000", "--simulate", "2e7"]


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_ends_it_quietly(unbuffered):
    words = [*COMMAND, "death-roll-table", "100000", "--csv"]
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment) as process:
        assert process.stdout.readline().startswith(b"start,win")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_file_may_be_standard_input():
    rules = json.dumps(example_request("/v1/game")).encode()
    assert b"245/99" in subprocess.check_output([*COMMAND, "game", "-", "--exact"], input=rules)


def test_bars_are_plain_where_the_terminal_is():
    output = subprocess.check_output([*COMMAND, "dice", "d2"], env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert b"50.0000%  ####" in output


def test_progress_is_shown_on_a_terminal_and_then_erased():
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(LONG_SIMULATION, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        with suppress(OSError), open(screen, "rb", buffering=0) as reader:
            while chunk := reader.read(4096):
                shown += chunk
        assert b"20,000,000 games simulated" in process.stdout.read()
    assert b"% of 20,000,000" in shown
    assert shown.endswith(b"\r\x1b[K")


def test_progress_stays_out_of_pipes():
    assert subprocess.run(LONG_SIMULATION, capture_output=True, check=True).stderr == b""


def test_a_small_question_imports_nothing_slow():
    code = "import sys, oddsmith.cli; oddsmith.cli.main(['dice', '3d6']); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "numpy" in loaded
    assert not loaded & {"flask", "gunicorn", "requests", "flint", "orjson"}
