"""Fixtures for every Python test. The binary is $KUDZU, or else build/kudzu.

A test skips if it lacks the real data or a GPU. With KUDZU_REQUIRE_DATA=1 or KUDZU_REQUIRE_GPU=1
it fails instead.
"""

import os
import signal

import pytest

from support.driver import SHARED_DATA, Kudzu

# Keeps SDL off the user's desktop bus, whose library also leaks under AddressSanitizer.
os.environ["DBUS_SESSION_BUS_ADDRESS"] = os.environ["DBUS_SYSTEM_BUS_ADDRESS"] = "disabled:"

DATA_SETS = "forms", "lanternfly", "oak-death", "pops"


def fail_if_required(switch, reason):
    if os.environ.get(switch, "0") not in ("", "0"):
        pytest.fail(f"{switch} is set, and this test {reason}", pytrace=False)


# Under nohup, kudzu would inherit that SIGHUP is ignored.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Only the tests of the commands are light enough for the sanitizers."""
    for item in items:
        if item.path.parent.name != "cli":
            item.add_marker("optimised")


@pytest.fixture
def kudzu(tmp_path):
    """The program, working in the test's own folder."""
    return Kudzu(tmp_path)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data, which is not part of the repository."""
    missing = [name for name in DATA_SETS if not (SHARED_DATA / name).is_dir()]
    if missing:
        reason = f"needs the real data in {SHARED_DATA}, which lacks {', '.join(missing)}"
        fail_if_required("KUDZU_REQUIRE_DATA", reason)
        pytest.skip(reason)
    return SHARED_DATA


@pytest.fixture(scope="session")
def why_no_gpu(tmp_path_factory):
    """The reason to skip a test that needs a GPU, or None."""
    kudzu = Kudzu(tmp_path_factory.mktemp("gpu"))
    scenario = kudzu.scenario(
        {
            "grid": {"rows": 1, "cols": 1, "cell_size": 1},
            "time": {"steps": 0},
            "introductions": ({"row": 0, "col": 0},),
        }
    )
    done = kudzu("run", scenario, "-o", "result.h5", "--backend", "cuda", status=None)
    if done.returncode == 0:
        return None
    # A GPU that is there but fails gives another status, and is no reason to skip.
    assert done.returncode == 2, done.stderr
    assert "GPU" in done.stderr or "CUDA" in done.stderr, done.stderr
    reason = f"needs a GPU: {done.stderr.strip()}"
    fail_if_required("KUDZU_REQUIRE_GPU", reason)
    return reason


@pytest.fixture
def gpu(why_no_gpu):
    """Skips the test where there is none."""
    if why_no_gpu:
        pytest.skip(why_no_gpu)
