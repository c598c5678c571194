"""Freedom and stopping rules have the same bytes on any threads and back end."""

import pytest

from parity.test_scenarios import difference
from support.incursions import campaign

(SURVEY,), (CULL,) = campaign()["surveys"], campaign()["treatments"]
TRAPS = {"every": 1, "sites": "traps.csv", "detect": 0.3, "half_distance": 500}
DELIMIT = {"every": 1, "where": "detected", "buffer": 400, "detect": 0.5}
FROM_START = {"every": None, "at_steps": [0, 1, 5, 9]}
CASES = {
    "cull": campaign(replicates=150),
    "xorwow": campaign(rng="xorwow"),
    "from-the-start": campaign(surveys=(SURVEY | FROM_START,), treatments=(CULL | FROM_START,)),
    "no-response": campaign(treatments=None, surveys=(SURVEY | {"detect": 0.004},)),
    "traps": campaign(surveys=(TRAPS, DELIMIT)),
    "survey-stops": campaign(surveys=(SURVEY | {"stop_after_clear": 3},)),
    "treatment-stops": campaign(treatments=(CULL | {"stop_after_clear": 2},)),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_same_bytes(kudzu, request, name, backend):
    if backend == "cuda":
        request.getfixturevalue("gpu")
    sites = "".join(f"{x},{y}\n" for x in range(50, 14000, 1100) for y in range(50, 4000, 1300))
    (kudzu.folder / "traps.csv").write_text("x,y\n" + sites)
    expected = kudzu.simulate(CASES[name], "--backend=cpu", "--threads=1")
    assert len(set(expected["freedom"][:4])) > 1

    for threads in (1, 5) if backend == "cuda" else (3,):
        found = kudzu.simulate(CASES[name], "--backend", backend, "--threads", threads)
        assert found.keys() == expected.keys()
        assert {k: why for k in expected if (why := difference(expected[k], found[k]))} == {}
