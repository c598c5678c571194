"""Input at and past the limits of docs/limits.md, and numbers of any size."""

import os
import resource
import subprocess

import numpy as np
import pytest

from support.driver import read_result
from support.outbreaks import outbreak

KERNEL = {"kernel": "exponential", "scale": 80}


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"grid": {"rows": 2**20 + 1, "cols": 1, "cell_size": 1}}, "up to 1048576"),
        ({"grid": {"rows": 2**20, "cols": 2**20, "cell_size": 1}}, "GB of memory"),
        ({"grid": {"crs": "EPSG:5070", "cell_size": 1, "bounds": [0, 0, 1, 2e6]}}, "is 1048576"),
        ({"time": {"steps": 2**20}}, "up to 1048575"),
        ({"time": {"start": "0001", "end": "9999", "step_length": "day"}}, "1048575"),
        ({"time": {"start": "2000", "steps": 10**6, "step_length": "year"}}, "20,000 years"),
        ({"replicates": 2**28 + 1}, "up to 268435456"),
        ({"analysis": {"window": 65537}}, "up to 65535"),
        ({"analysis": {"levels": list(range(255))}}, "254"),
        ({"dispersal": (KERNEL | {"share": 1 / 9},) * 9}, "8"),
        ({"dispersal": ({"kernel": "matrix", "weights": ([1] * 1003,)},)}, "at most 1001"),
        ({"introductions": ({"row": 0, "col": 0},) * 257}, "256"),
        ({"layers": {f"n{i}": {"noise": {}} for i in range(257)}}, "256"),
        ({"population": {"capacity": 1, "stages": [{"name": f"s{i}"} for i in range(17)]}}, "16"),
        ({"population": {"capacity": 2**32}}, "4294967294"),
        ({"population": {"fecundity": 1e31}}, "0 to 1e30"),
        ({"name": "a" * (8 << 20)}, "8 MiB"),
    ],
)
def test_input_past_a_limit_is_refused(kudzu, changes, said):
    done = kudzu("run", kudzu.scenario(outbreak(**changes)), "-o", "a.h5", status=2, timeout=60)
    assert said in done.stderr
    assert os.listdir(kudzu.folder) == ["scenario.cfg"]


def test_extinction_is_a_normal_result(kudzu):
    result = kudzu.simulate(outbreak(population={"capacity": 20, "survival": 0, "fecundity": 0}))
    assert result["total"].tolist() == [[5, 0, 0, 0, 0, 0, 0]]
    assert result["variance"][0, -1] == 0
    assert "nan" not in kudzu("info", "result.h5").stdout


def test_totals_go_past_32_bits(kudzu):
    cells = [{"row": 0, "col": col, "count": 2 * 10**9} for col in (0, 2, 4)]
    result = kudzu.simulate(
        outbreak(population={"capacity": 4e9}, dispersal=None, introductions=cells[:2])
    )
    assert (result["total"] == 4 * 10**9).all()
    assert (result["centroid_x"] == 150).all()
    result = kudzu.simulate(
        outbreak(population={"capacity": 4e9}, dispersal=None, introductions=cells)
    )
    assert (result["total"] == 6 * 10**9).all()
    assert result["variance"][0, -1] == pytest.approx(np.var([2e9] * 3 + [0] * 201), rel=1e-12)


@pytest.mark.parametrize("fecundity", [1e6, 1e12])
def test_a_huge_fecundity_fills_the_map(kudzu, fecundity):
    settings = outbreak(population={"capacity": 20, "fecundity": fecundity})
    assert kudzu.simulate(settings)["total"][0, -1] == 12 * 17 * 20


@pytest.mark.parametrize("replicates", [1, 3])
def test_too_many_flights_end_the_run(kudzu, replicates):
    population = {"capacity": 20, "fecundity": 1e30}
    path = kudzu.scenario(outbreak(population=population, replicates=replicates))
    done = kudzu("run", path, "-o", "a.h5", status=1, timeout=60)
    assert "in step 1 of replicate" in done.stderr
    assert "lower the fecundity" in done.stderr


@pytest.mark.parametrize("edge", ["absorbing", "wrap"])
@pytest.mark.parametrize("kernel", ["gaussian", "cauchy"])
def test_a_scale_of_any_size(kudzu, kernel, edge):
    def occupied(scale):
        settings = outbreak(dispersal=({"kernel": kernel, "scale": scale, "permeability": 1},))
        settings["grid"] |= {"edge": edge}
        return kudzu.simulate(settings)["occupied"][0, -1]

    assert occupied(1e-300) == 1
    assert (occupied(1e300) > 1) == (edge == "wrap")


def test_a_locale_with_decimal_commas_changes_nothing(kudzu):
    subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", kudzu.folder / "de"], check=True
    )
    german = {"LOCPATH": str(kudzu.folder), "LC_ALL": "de"}
    german["LSAN_OPTIONS"] = "detect_leaks=0"  # glibc leaks its copy of LOCPATH
    shown = subprocess.check_output(["printf", "%.1f", "1"], env=os.environ | german, text=True)
    assert shown == "1,0"
    header = "ncols 2\nnrows 1\nxllcorner 0.5\nyllcorner 0.5\ncellsize 100.5\n"
    (kudzu.folder / "forêt claire.asc").write_text(header + "0.25 0.75\n")
    (kudzu.folder / "vus à pied.csv").write_text("x,y\n100.75,50.5\n")
    settings = outbreak(
        grid=None,
        layers={"a": "forêt claire.asc"},
        population={"capacity": 900, "fecundity": (1.5, "a")},
        introductions=({"records": "vus à pied.csv", "count": 50},),
    )
    path = kudzu.scenario(settings)
    outcomes = []
    for locale in ({"LC_ALL": "C"}, german):
        kudzu("run", path, "-o", "a.h5", "--overwrite", "--set=population.survival=0.9", env=locale)
        kudzu("export", "a.h5", "series", "-o", "a.csv", "--overwrite", env=locale)
        outcomes.append([read_result(kudzu.folder / "a.h5"), (kudzu.folder / "a.csv").read_text()])
    assert outcomes[0][0]["abundance"][0].tolist() == [[50, 0]]
    np.testing.assert_equal(*outcomes)


@pytest.mark.optimised
def test_memory_that_runs_short_is_named(kudzu):
    if b"__asan_init" in kudzu.binary.read_bytes():
        pytest.skip("AddressSanitizer cannot start under a limit on address space")
    path = kudzu.scenario(outbreak(grid={"rows": 30000, "cols": 30000, "cell_size": 100}))
    done = subprocess.run(
        [kudzu.binary, "run", path, "-o", "a.h5", "--backend", "cpu", "--threads", "1"],
        cwd=kudzu.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2
    assert "GB of memory" in done.stderr
    assert os.listdir(kudzu.folder) == ["scenario.cfg"]
