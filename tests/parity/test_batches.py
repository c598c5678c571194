"""A GPU gives the CPU's bytes when many runs share its launches, on one thread or several."""

from dataclasses import replace

import pytest

from parity.test_scenarios import CASES, difference

# Each fills batches in its own way.
CHANGES = {
    "ensemble": {"replicates": 900},  # several replicates for each run
    "ensemble-observed": {"replicates": 60, "time": {"steps": 70}},  # many batches before a wait
    "managed-ensemble": {"replicates": 150},
    "responses-ensemble": {"replicates": 100},
    "stopping-treatment": {"replicates": 100},  # runs of one batch stop at different steps
    "transform": {"replicates": 12},  # a wait in every step, and cuFFT on several streams
}


@pytest.mark.parametrize("name", CHANGES)
def test_same_bytes(kudzu, why_no_gpu, tmp_path, name):
    if why_no_gpu:
        pytest.skip(why_no_gpu)
    case = CASES[f"{name}-philox"]
    scenario = replace(case, settings=case.settings | CHANGES[name]).write(tmp_path)
    expected = kudzu.simulate(scenario, "--backend", "cpu")

    for threads in (1, 5):
        found = kudzu.simulate(scenario, "--backend", "cuda", "--threads", threads)
        assert found.keys() == expected.keys()
        assert {k: why for k in expected if (why := difference(expected[k], found[k]))} == {}
