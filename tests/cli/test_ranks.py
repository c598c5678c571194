"""A job under mpirun ends, with one clear message, whichever rank fails."""

import json
import re

from support.outbreaks import outbreak
from support.studies import assert_same_datasets, mpirun, study


def test_more_ranks_than_replicates(kudzu):
    alone = kudzu.run(outbreak(replicates=2, seed=5))
    done = mpirun(kudzu, (3, "run", "scenario.cfg", "-o", "shared.h5"))
    assert done.returncode == 0
    assert "1 of the 3 have nothing to do" in done.stderr
    assert_same_datasets(alone, kudzu.folder / "shared.h5")


def test_a_rank_with_another_scenario_is_refused(kudzu):
    kudzu.scenario(study(kudzu.folder))
    line = "calibrate", "scenario.cfg", "-o", "shared.h5"
    done = mpirun(kudzu, (1, *line), (1, *line, "--set", "population.survival=0.5"))
    assert done.returncode == 2
    assert done.stderr.count("error: rank 1: its scenario differs from rank 0's") == 1
    assert not list(kudzu.folder.glob("shared*"))


def test_a_rank_that_fails_while_running_ends_the_job(kudzu):
    """A rare introduction overflows: in replicate 1, which is rank 1's, and not in replicate 0."""
    settings = outbreak(
        grid={"rows": 1, "cols": 1, "cell_size": 100},
        population={"competition": "none", "fecundity": 1000},
        dispersal=None,
        introductions=({"fraction": 0.5},),
        replicates=2,
    )
    scenario = kudzu.scenario(settings)
    seed = next(
        seed
        for seed in range(40)
        if "of replicate 1:"
        in kudzu("run", scenario, f"--seed={seed}", "--overwrite", status=None).stderr
    )
    done = mpirun(kudzu, (2, "run", scenario, "--seed", seed, "-o", "shared.h5"))
    assert done.returncode == 1
    assert re.search(r"error: rank 1: overflow in step \d of replicate 1", done.stderr)
    assert not (kudzu.folder / "shared.h5").exists()


def test_ranks_that_fail_alike_print_one_object(kudzu):
    population = {"competition": "none", "fecundity": 1000}
    grid = {"rows": 1, "cols": 1, "cell_size": 100}
    settings = outbreak(grid=grid, population=population, dispersal=None, replicates=3)
    scenario = kudzu.scenario(settings | {"introductions": ({"fraction": 1},)})
    for line, status, cause in [
        (("run", scenario), 1, "overflow"),
        (("run", scenario, "--sead"), 2, "no flag --sead"),
        (("info", "missing.h5"), 2, "missing.h5"),
    ]:
        done = mpirun(kudzu, (3, *line, "--json"))
        printed = json.loads(done.stdout)
        assert done.returncode == printed["status"] == status
        assert cause in printed["error"]
        assert done.stderr.count("error: ") == 1
