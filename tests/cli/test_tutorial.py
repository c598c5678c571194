"""The lines that docs/tutorial.md shows, on a made-up invasion that goes east."""

import numpy as np
import pytest
from osgeo import gdal

from support.driver import read_result
from support.manual import run_page


@pytest.mark.optimised
def test_from_a_raster_and_sightings_to_a_report(kudzu):
    suitability = np.full((40, 50), 0.02, dtype=np.float32)
    suitability[16:24] = 0.8
    kudzu.raster("habitat.tif", suitability, cell=0.02, origin=(-76, 40.8), crs="EPSG:4326")
    rows = [
        f"{40.4 + 0.02 * north:.3f},{-75.7 + 0.03 * (year - 2019):.3f},{year}-06-03"
        for year in range(2019, 2024)
        for north in (-1, 0, 1)
    ]
    (kudzu.folder / "sightings.csv").write_text("\n".join(["latitude,longitude,date", *rows]))

    printed = "".join(run_page("tutorial.md", kudzu.folder))

    assert "from 2021-01-01 to 2031-01-01" in printed
    scores = dict(line.split()[:2] for line in printed.splitlines() if len(line.split()) > 1)
    assert int(scores["hits"]) + int(scores["misses"]) == 9
    assert float(scores["auc"]) > 0.9
    forecast, quarantine = (
        read_result(kudzu.folder / "output" / name) for name in ("forecast.h5", "quarantine.h5")
    )
    assert forecast["occupied"][0, 0] == 6
    assert forecast["occupied"][:, -1].mean() > quarantine["occupied"][:, -1].mean()
    chance = gdal.Open(str(kudzu.folder / "chance.tif")).ReadAsArray()
    np.testing.assert_array_equal(chance, forecast["probability"][-1])
    assert "quarantine" in (kudzu.folder / "report.html").read_text(encoding="utf-8")
    assert (kudzu.folder / "pest.png").read_bytes().startswith(b"\x89PNG")
