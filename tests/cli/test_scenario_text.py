"""The scenario that a result records, and the one that the manual shows."""

import h5py
import numpy as np
import pytest

from support.driver import ROOT, read_result, scenario_text
from support.outbreaks import outbreak


def test_the_manuals_scenario_runs_again_from_its_result(kudzu):
    shown = (ROOT / "docs" / "scenario.md").read_text(encoding="utf-8").split("```")[1]
    place = {"cell": 1000, "origin": (490_000, 4_990_000), "crs": "EPSG:32610"}
    kudzu.raster("hosts.tif", np.full((20, 20), 30), **place)
    kudzu.raster("climate é.tif", np.full((20, 20), 250), **place)
    (kudzu.folder / "sightings.csv").write_text("lon,lat,date\n-123,45,2015-08-01\n")
    changes = ["layers.climate.file=climate é.tif", "seed=random", "time.end=2016-06"]
    first = kudzu.run(shown, *(word for change in changes for word in ("--set", change)))
    with h5py.File(first) as result:
        text = result.attrs["scenario"]
    again = kudzu.run(text if isinstance(text, str) else text.decode(), output="again.h5")
    first, again = read_result(first), read_result(again)
    assert first["total"].shape == (1, 7)
    assert first["total"][0, 0] == 5
    assert first["total"].max() > 5
    np.testing.assert_equal(again, first)


@pytest.mark.parametrize(("plain", "odd"), [("\n", "\r"), ("\n", "\r\n"), (" ", "\xa0")])
def test_line_ends_and_spaces_of_any_kind(kudzu, plain, odd):
    kernel = {"kernel": "exponential", "scale": "0.08 km"}
    text = "# A comment\n" + scenario_text(outbreak(dispersal=(kernel,)))
    np.testing.assert_equal(kudzu.simulate(text.replace(plain, odd)), kudzu.simulate(text))


@pytest.mark.parametrize(("factors", "status"), [((1, 6), 2), ((1.6, 2), 0)])
def test_a_decimal_comma_among_factors_is_refused(kudzu, factors, status):
    stages = ({"name": "young", "advance": 1}, {"name": "old", "fecundity": 1})
    population = {"capacity": 9, "fecundity": factors, "stages": stages}
    said = kudzu("check", kudzu.scenario(outbreak(population=population)), status=status).stderr
    assert ("Write 1.6" in said) == (status == 2)
