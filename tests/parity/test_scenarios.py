"""Every dataset of a result has the same bytes on one thread, on several, and on a GPU."""

import os
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest

from parity import ecology, responses, scenarios
from support.driver import Kudzu, read_result

CASES = scenarios.CASES | ecology.CASES | responses.CASES
WAYS = {
    "one thread": ("--backend", "cpu", "--threads", 1),
    "threads": ("--backend", "cpu", "--threads", 3),
    "cuda": ("--backend", "cuda"),
}


def simulate(folder, name, way):
    path = Kudzu(folder).run(CASES[name].write(folder), *WAYS[way])
    with h5py.File(path) as result:
        assert np.asarray(result.attrs["backend"]).astype(str) == WAYS[way][1]
    return path


@pytest.fixture(scope="module")
def results(request, tmp_path_factory, why_no_gpu):
    """The runs that the selected tests need, side by side: starting takes most of their time."""
    selected = [item.callspec.params for item in request.session.items if item.path == request.path]
    runs = {}
    pool = ThreadPoolExecutor(min(os.cpu_count(), 8))
    for params in selected:
        if params["way"] == "cuda" and why_no_gpu:
            continue
        for key in {(params["name"], "one thread"), (params["name"], params["way"])} - set(runs):
            runs[key] = pool.submit(simulate, tmp_path_factory.mktemp(key[0]), *key)
    yield lambda *key: read_result(runs[key].result())
    pool.shutdown(cancel_futures=True)


def difference(expected, found):
    """Where two datasets first differ in their bytes, or None."""
    expected, found = np.atleast_1d(expected, found)
    if (expected.dtype, expected.shape) != (found.dtype, found.shape):
        return f"{found.dtype}{found.shape}, not {expected.dtype}{expected.shape}"
    if expected.tobytes() == found.tobytes():
        return None
    places = np.argwhere(expected.view(f"u{expected.itemsize}") != found.view(f"u{found.itemsize}"))
    first = tuple(places[0].tolist())
    return f"{len(places)} values, first at {first}: {found[first]}, not {expected[first]}"


# A GPU runs every case. To save time, threads run a sample; test_cpu_parity.c has more.
PAIRS = [(name, "threads") for number, name in enumerate(CASES) if number % 5 == 0]
PAIRS += [(name, "cuda") for name in CASES]


@pytest.mark.parametrize(("name", "way"), PAIRS)
def test_same_bytes(results, why_no_gpu, name, way):
    if way == "cuda" and why_no_gpu:
        pytest.skip(why_no_gpu)
    expected, found = results(name, "one thread"), results(name, way)

    assert expected["total"][:, -1].all(), "an empty map proves little"
    if CASES[name].bits:
        assert 8 * expected["abundance"].itemsize == CASES[name].bits
    assert found.keys() == expected.keys()
    faults = [f"{key}: {why}" for key in expected if (why := difference(expected[key], found[key]))]
    assert not faults, "\n".join(faults)
