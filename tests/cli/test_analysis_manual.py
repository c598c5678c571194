"""The lines that docs/analysis.md shows."""

import re
import subprocess
import sys

import pytest
from osgeo import ogr

from support.driver import ROOT, read_result


def test_the_lines_work_in_the_order_shown(kudzu):
    (kudzu.folder / "configs").symlink_to(ROOT / "configs")
    page = (ROOT / "docs" / "analysis.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL)
    printed = {}
    for language, lines in blocks:
        shell = ["sh", "-ec", f'kudzu() {{ "$0" "$@"; }}\n{lines}', kudzu.binary]
        command = shell if language == "sh" else [sys.executable, "-c", lines]
        printed[language] = subprocess.check_output(command, cwd=kudzu.folder)

    result = read_result(kudzu.folder / "result.h5")
    heavy = (result["abundance"][-1] >= 50).sum()
    assert heavy > 0
    assert float(printed["python"]) == pytest.approx(heavy / 100)
    polygons = ogr.Open(str(kudzu.folder / "periods.gpkg"))
    area = sum(feature.geometry().Area() for feature in polygons.GetLayer())
    assert area == (result["arrival"] >= 0).sum() * 100**2
