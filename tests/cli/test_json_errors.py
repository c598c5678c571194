"""With --json, stdout is one JSON object however a command ends."""

import json
import os
import re
import signal
import subprocess
import time

import pytest

from support.outbreaks import outbreak
from support.studies import study


def failure(kudzu, *arguments, status=2):
    done = kudzu(*arguments, status=status)
    printed = json.loads(done.stdout)
    assert printed.keys() == {"error", "status"}
    assert printed["status"] == status
    assert "error: " in done.stderr
    return printed["error"]


def test_every_command(kudzu):
    commands = re.findall(r"^  (\w+) ", kudzu("--help").stdout, re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        assert "no flag --sead" in failure(kudzu, command, "--sead", "--json")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run --json", "too few arguments"),
        ("run a.cfg --seed --json", "--seed needs a value"),
        ("run a.cfg --json=yes", "takes no value"),
        ("run a.cfg --threads 0 --json", "--threads"),
        ("run a.cfg --json", "a.cfg"),
        ("info a.h5 --json", "a.h5"),
        ("rnu --json", "not a command"),
        ("--json run a.cfg", "not a command"),
    ],
)
def test_bad_usage(kudzu, line, cause):
    assert cause in failure(kudzu, *line.split())


def test_an_operand_is_not_the_flag(kudzu):
    assert kudzu("run", "--", "--json", status=2).stdout == ""


@pytest.mark.parametrize(
    ("name", "shown"),
    [('é "\\\n\x01.cfg', 'é "\\\n\x01.cfg'), (os.fsdecode(b"caf\xe9.cfg"), "caf?.cfg")],
)
def test_odd_bytes_in_a_path(kudzu, name, shown):
    assert shown in failure(kudzu, "check", name, "--json")


@pytest.mark.parametrize("start", ["", "a"])
def test_a_message_that_is_cut_within_a_letter(kudzu, start):
    assert len(failure(kudzu, start + "é" * 1000, "--json")) > 500


def test_a_failure_while_running(kudzu):
    settings = outbreak(population={"competition": "none", "fecundity": 1000}, dispersal=None)
    assert "overflow" in failure(kudzu, "run", kudzu.scenario(settings), "--json", status=1)


def test_a_study_that_is_stopped_with_nothing_to_write(kudzu):
    settings = study(kudzu.folder)
    settings["calibrate"]["runs"] = 1_000_000
    line = [kudzu.binary, "calibrate", kudzu.scenario(settings), "-o", "fit.h5", "--json"]
    with subprocess.Popen(line, cwd=kudzu.folder, stdout=subprocess.PIPE) as running:
        while running.poll() is None and not list(kudzu.folder.glob("fit*partial*")):
            time.sleep(0.01)
        running.send_signal(signal.SIGINT)
        printed = json.load(running.stdout)
    assert running.returncode == printed["status"] == 130
    assert "stopped" in printed["error"]
