"""Fixtures for every Python test. The binary is $KUDZU, or else build/kudzu."""

import os

import pytest

from support.driver import SHARED_DATA, Kudzu

# Keeps SDL off the user's desktop bus, whose library also leaks under AddressSanitizer.
os.environ["DBUS_SESSION_BUS_ADDRESS"] = os.environ["DBUS_SYSTEM_BUS_ADDRESS"] = "disabled:"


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
    if not SHARED_DATA.is_dir():
        pytest.skip(f"needs the real data in {SHARED_DATA}")
    return SHARED_DATA


@pytest.fixture(scope="session")
def why_no_gpu(tmp_path_factory):
    kudzu = Kudzu(tmp_path_factory.mktemp("gpu"))
    scenario = kudzu.scenario(
        "grid = { rows = 1; cols = 1; cell_size = 1; }; time = { steps = 0; };"
    )
    done = kudzu("run", scenario, "-o", "result.h5", "--backend", "cuda", status=None)
    assert done.returncode == 0 or "GPU" in done.stderr or "CUDA" in done.stderr, done.stderr
    return done.stderr.strip() if done.returncode else None


@pytest.fixture
def gpu(why_no_gpu):
    """Skips the test where there is none."""
    if why_no_gpu:
        pytest.skip(why_no_gpu)
