"""Fixtures for every Python test. The binary is $KUDZU, or else build/kudzu."""

import pytest

from support.driver import SHARED_DATA, Kudzu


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
