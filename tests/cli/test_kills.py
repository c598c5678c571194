"""Runs, ensembles and studies, killed at random moments, are resumed to the same bytes.

KUDZU_KILLS sets how many kills there are in all. With -s it prints what became of them.
"""

import os
import random
import re
import shutil
import signal
import time
from collections import Counter

import pytest

from support.resuming import OFTEN, RUNS, STUDIES, scenario, start, written

WORK = RUNS | STUDIES
KILLS = int(os.environ.get("KUDZU_KILLS", "15"))
SIGNALS = [signal.SIGKILL] * 7 + [signal.SIGHUP, signal.SIGINT, signal.SIGTERM]


def begin(kudzu, work, threads):
    """The process once it has opened its result, which is when its work begins."""
    for leftover in kudzu.folder.glob("out/*partial*.h5"):
        os.utime(leftover, (0, 0))
    process = start(kudzu, work.line("--resume", OFTEN, f"--threads={threads}"))
    while process.poll() is None and not is_writing(kudzu):
        time.sleep(0.001)
    return process


def is_writing(kudzu):
    try:
        return any(path.stat().st_mtime for path in kudzu.folder.glob("out/*partial*.h5"))
    except FileNotFoundError:
        return False


def took_up_saved_work(said):
    return bool(re.search(r"resuming (after [1-9]|at step (?!0 of replicate 0|0,))", said))


@pytest.mark.optimised
@pytest.mark.parametrize("name", WORK)
def test_kills_at_random_moments(kudzu, name):
    work = WORK[name]
    kills = len(range(list(WORK).index(name), KILLS, len(WORK)))
    rng = random.Random(name)
    kudzu.scenario(scenario(kudzu.folder))
    with begin(kudzu, work, 2) as process:
        began = time.monotonic()
        process.communicate()
    seconds = time.monotonic() - began
    assert process.returncode == 0
    expected = written(kudzu)

    counts = Counter()
    while counts["kills"] < kills:
        shutil.rmtree(kudzu.folder / "out")
        in_a_row = min(rng.randint(2, 3), kills - counts["kills"])
        for attempt in range(in_a_row + 1):
            number = rng.choice(SIGNALS)
            had_checkpoint = work.state(kudzu).exists()
            with begin(kudzu, work, rng.randint(1, 3)) as process:
                if attempt < in_a_row:
                    time.sleep(rng.uniform(0, 1.1 * seconds / in_a_row))
                    process.send_signal(number)
                said = process.communicate()[1]
            assert process.returncode in (0, -number, 128 + number), said
            assert not had_checkpoint or "resuming" in said or "finished already" in said, said
            counts["resumed from saved work"] += took_up_saved_work(said)
            if process.returncode == 0:
                break
            counts.update(["kills", number.name])
            counts["with saved work left"] += work.state(kudzu).exists()
        assert process.returncode == 0
        found = written(kudzu)
        assert found.keys() == expected.keys()
        assert not [key for key in expected if found[key] != expected[key]]
        counts["ends with the same bytes"] += 1
    print(name, dict(counts))
    if kills >= 20:
        assert counts["resumed from saved work"] > kills / 2
