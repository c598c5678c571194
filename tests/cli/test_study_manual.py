"""The commands in the manual's pages on ensembles and studies, with fewer runs."""

import os
import shutil
from functools import reduce

import numpy as np
import pytest

from support.driver import ROOT, read_result
from support.manual import blocks, run_block
from support.studies import MPI_SETTINGS


@pytest.mark.optimised
def test_the_page_on_ensembles(kudzu):
    if not shutil.which("mpirun"):
        pytest.skip("needs Open MPI")
    (kudzu.folder / "configs").symlink_to(ROOT / "configs")
    for lines in blocks("ensembles.md", "sh"):
        shorter = lines.replace("quick.cfg", "quick.cfg --set time.steps=1")
        run_block(shorter, kudzu.folder, env=MPI_SETTINGS)
    alone, shared = (read_result(kudzu.folder / f"output/{n}.h5") for n in ("ensemble", "shared"))
    np.testing.assert_array_equal(alone["probability"], shared["probability"])


@pytest.mark.optimised
def test_the_page_on_calibration(kudzu):
    kudzu.scenario(blocks("calibration.md", "cfg")[0], "weed.cfg")
    rows = [
        f"{x},1450,{year},{'present' if abs(x - 1550) < 150 * (year - 2018) else 'absent'}\n"
        for year in range(2020, 2024)
        for x in range(50, 3000, 100)
    ]
    (kudzu.folder / "surveys.csv").write_text("x,y,year,status\n" + "".join(rows))
    fewer = "weed.cfg --set calibrate.runs=400 --set sweep.samples=16"
    run_block(blocks("calibration.md", "sh")[0].replace("weed.cfg", fewer), kudzu.folder)
    assert kudzu.json("info", "output/weed.h5")["observations"][3]["model"]["auc"] > 0.9
    assert os.path.getsize(kudzu.folder / "output/weed.html") > 0


@pytest.mark.optimised
def test_the_page_on_traps(kudzu):
    kudzu.scenario(blocks("design.md", "cfg")[0], "ports.cfg")
    run_block(blocks("design.md", "sh")[0], kudzu.folder)
    scores = read_result(kudzu.folder / "traps-design.h5")["trap_score"]
    assert scores[9, 0] > scores[29, 1], "ten sites of the design beat 30 by risk"


@pytest.mark.optimised
def test_the_lanternfly_tutorial(kudzu, shared_data):
    """The forecast by distance must score as it does in the data's own description."""
    (kudzu.folder / "configs").symlink_to(ROOT / "configs")
    smaller = {
        "lanternfly.cfg": "lanternfly.cfg --set grid.cell_size=150km --replicates 20",
        "plan.cfg": "plan.cfg --replicates 20 --set budget.per_step=1e9",
        "traps.cfg": "traps.cfg --replicates 20 --set design.traps=5",
        "runs=10000": "runs=200",
        "forecast.cfg": "forecast.cfg --replicates 50",
        "../shared/data": str(shared_data),
    }
    for lines in blocks("lanternfly.md", "sh"):
        run_block(
            reduce(lambda text, pair: text.replace(*pair), smaller.items(), lines), kudzu.folder
        )
    assert "Ohio" in (kudzu.folder / "states.csv").read_text()
    plan, no_action = (
        read_result(kudzu.folder / f"output/lanternfly-{name}.h5")["occupied"]
        for name in ("plan", "no-action")
    )
    assert plan[:, 0].tolist() == no_action[:, 0].tolist()
    assert plan[:, -1].mean() < no_action[:, -1].mean()

    traps = kudzu.json("info", "output/traps-design.h5")
    assert traps["validated"]["design"] > traps["validated"]["random"]

    fit = kudzu.json("info", "output/lanternfly-fit-posterior.h5")
    assert fit["verdict_kind"] in ("unreliable", "worse_than_distance")
    assert fit["backtest"]["new_cells"] == 599 - 339
    everywhere, visited = kudzu.json("info", "output/lanternfly-forecast.h5")["observations"]
    counts = ["hits", "misses", "false_alarms", "correct_absences"]
    assert sum(everywhere["model"][name] for name in counts) == 14778
    assert sum(everywhere["model"][name] for name in counts[:2]) == 922
    assert sum(visited["model"][name] for name in counts) == 3605
    assert everywhere["distance"]["auc"] == pytest.approx(0.946, abs=5e-4)
    # The description tries whole cells alone, and has 0.568 at 30 km. The best buffer is 22.4 km.
    assert everywhere["distance"]["mcc"] == pytest.approx(0.5728, abs=5e-5)
    assert visited["distance"]["auc"] == pytest.approx(0.847, abs=5e-4)
