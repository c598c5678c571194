"""The lines that docs/analysis.md and docs/report.md show."""

import pytest
from osgeo import ogr

from support.driver import ROOT, read_result
from support.manual import run_page


def test_the_lines_work_in_the_order_shown(kudzu):
    (kudzu.folder / "configs").symlink_to(ROOT / "configs")
    run_page("analysis.md", kudzu.folder)
    [printed] = run_page("analysis.md", kudzu.folder, "python")

    result = read_result(kudzu.folder / "result.h5")
    heavy = (result["abundance"][-1] >= 50).sum()
    assert heavy > 0
    assert float(printed) == pytest.approx(heavy / 100)
    polygons = ogr.Open(str(kudzu.folder / "periods.gpkg"))
    area = sum(feature.geometry().Area() for feature in polygons.GetLayer())
    assert area == (result["arrival"] >= 0).sum() * 100**2


def test_the_lines_on_the_report_work(kudzu):
    (kudzu.folder / "configs").symlink_to(ROOT / "configs")
    run_page("report.md", kudzu.folder)
    assert "Outlook for the valley" in (kudzu.folder / "report.html").read_text()
