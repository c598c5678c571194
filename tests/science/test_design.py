"""kudzu design against every choice of sites, scored in NumPy on the same replicates."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from support.driver import read_result
from support.significance import assert_drawn_from
from support.studies import write_map

SHAPE = ROWS, COLS = 4, 5
CELLS = np.arange(ROWS * COLS)
STEPS, VISITS, REPLICATES = 6, [2, 3, 5], 60
GOALS = ["detection", "time", "size", "new-cells"]


def invasion(folder, edge="absorbing", **layers):
    """A cell holds one individual, and is a zone: so a run's series give its maps."""
    layers["cell"] = 1 + CELLS.reshape(SHAPE)
    return {
        "grid": {"like": "cell", "edge": edge},
        "time": {"steps": STEPS},
        "layers": {name: write_map(folder / f"{name}.asc", v) for name, v in layers.items()},
        "population": {"capacity": 1, "survival": 0.6, "fecundity": 0.9},
        "dispersal": ({"kernel": "exponential", "scale": 90},),
        "introductions": ({"fraction": 0.1},),
        "zones": {"cell": {"layer": "cell", "by_code": True}},
    }


class Reference:
    def __init__(self, kudzu, settings, detect, half_distance=None, known=False):
        result = kudzu.simulate(settings, "--replicates", 2 * REPLICATES, "--threads=1")
        maps = np.stack([result[f"occupied_cell_{cell + 1}"] for cell in CELLS], axis=-1)
        self.maps = maps * ~np.broadcast_to(known, SHAPE).ravel()
        apart = [np.abs(np.subtract.outer(at, at)) for at in np.divmod(CELLS, COLS)]
        if settings["grid"]["edge"] == "wrap":
            apart = [np.minimum(d, size - d) for d, size in zip(apart, SHAPE, strict=True)]
        distance = 100 * np.hypot(*apart)
        reach = 2 ** -((distance / half_distance) ** 2) if half_distance else distance == 0
        self.misses = 1 - np.broadcast_to(detect, SHAPE).reshape(-1, 1) * reach

    def scores(self, sites, goal, fresh=False):
        """Of each replicate. The first half are the fresh ones."""
        maps = self.maps[:REPLICATES] if fresh else self.maps[REPLICATES:]
        missed = self.misses[list(sites)].prod(axis=0) ** maps[:, VISITS]
        if goal == "new-cells":
            return (1 - missed.prod(axis=1)).sum(axis=1)
        unseen = np.cumprod(missed.prod(axis=2), axis=1)
        if goal == "detection":
            return 1 - unseen[:, -1]
        chances = -np.diff(unseen, prepend=1, append=0)
        areas = np.maximum.accumulate(maps.sum(axis=2), axis=1) / 100
        losses = areas if goal == "size" else np.indices(areas.shape)[1]
        return (chances * losses[:, [*VISITS, STEPS]]).sum(axis=1)

    def merit(self, sites, goal):
        return self.scores(sites, goal).mean() * (-1 if goal in ("time", "size") else 1)


def cells_at(x, y):
    return ((ROWS - 1 - y // 100) * COLS + x // 100).astype(int).tolist()


def design(kudzu, settings, **keys):
    path = kudzu.scenario(settings | {"design": {"at_steps": VISITS} | keys})
    flags = "-o", "sites.csv", "--overwrite", "--replicates", REPLICATES, "--threads=1"
    found = kudzu.json("design", path, *flags)
    table = np.genfromtxt(kudzu.folder / "sites.csv", delimiter=",", names=True, ndmin=1)
    return found, cells_at(table["x"], table["y"]), table["gain"]


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("half_distance", [None, 130])
def test_the_best_of_all_choices_is_found_and_scored_on_other_runs(kudzu, goal, half_distance):
    detect = np.random.default_rng(1).uniform(0.3, 0.9, SHAPE).round(2)
    known = CELLS.reshape(SHAPE) % 7 == 3
    settings = invasion(kudzu.folder, detect=detect, known=known)
    reference = Reference(kudzu, settings, detect, half_distance, known)
    keys = {"goal": goal, "detect": "detect", "half_distance": half_distance, "known": "known"}
    found, sites, gains = design(kudzu, settings, traps=3, **keys)

    best = max(combinations(CELLS[~known.ravel()], 3), key=lambda s: reference.merit(s, goal))
    assert (set(sites), found["is_best"]) == (set(best), True)
    merits = [reference.merit(sites[:count], goal) for count in range(4)]
    assert gains == pytest.approx(np.diff(merits), rel=1e-4)

    result = read_result(kudzu.folder / "sites-design.h5")
    for column, name in enumerate(["design", "by_risk", "lattice"]):
        placed = cells_at(result["trap_x"][:, column], result["trap_y"][:, column])
        assert len(set(placed)) == 3
        expected = reference.scores(placed, goal, fresh=True).mean()
        assert found["score"][name] == pytest.approx(expected, rel=1e-5)
    assert found["score_without"] == pytest.approx(reference.scores([], goal, fresh=True).mean())

    risk = reference.maps[REPLICATES:, VISITS].any(axis=1).mean(axis=0)
    assert result["probability"].ravel() == pytest.approx(risk)
    by_risk = cells_at(result["trap_x"][:, 1], result["trap_y"][:, 1])
    assert risk[by_risk].tolist() == sorted(risk)[:-4:-1]


def test_it_does_better_than_the_greedy_choice(kudzu):
    """The first trap is best in the middle, and two are best to either side."""
    settings = invasion(kudzu.folder)
    reference = Reference(kudzu, settings, 0.9, 170)
    greedy = []
    for _ in range(2):
        greedy.append(max(CELLS, key=lambda cell: reference.merit([*greedy, cell], "new-cells")))
    best = max(combinations(CELLS, 2), key=lambda sites: reference.merit(sites, "new-cells"))
    _, sites, _ = design(kudzu, settings, traps=2, goal="new-cells", detect=0.9, half_distance=170)
    assert set(sites) == set(best) != set(greedy)


@pytest.mark.parametrize("goal", ["detection", "new-cells"])
def test_a_budget_buys_the_best_that_it_can(kudzu, goal):
    prices = np.random.default_rng(2).integers(3, 9, SHAPE)
    settings = invasion(kudzu.folder, price=prices)
    reference = Reference(kudzu, settings, 0.5, 100)
    keys = {"goal": goal, "detect": 0.5, "half_distance": 100, "cost_per_site": "price"}
    found, sites, _ = design(kudzu, settings, budget=40, **keys)
    costs = len(VISITS) * prices.ravel()
    choices = (list(each) for count in range(1, 5) for each in combinations(CELLS, count))
    best = max((s for s in choices if costs[s].sum() <= 40), key=lambda s: reference.merit(s, goal))
    assert (set(sites), found["cost"]) == (set(best), costs[best].sum())


def test_cells_found_later_count_by_how_well_the_sites_reach_them(kudzu):
    later, known = CELLS.reshape(SHAPE) % 3 == 0, CELLS.reshape(SHAPE) < 2
    settings = invasion(kudzu.folder, later=later, known=known)
    keys = {"detect": 0.5, "half_distance": 120, "validate": "later", "known": "known"}
    found, sites, _ = design(kudzu, settings, traps=3, **keys)
    reached = 1 - Reference(kudzu, settings, 1, 120).misses[sites].prod(axis=0)
    assert found["validation_cells"] == 6
    assert found["validated"]["design"] == pytest.approx(reached[(later & ~known).ravel()].sum())


def test_outbreaks_far_apart_on_a_large_map_are_all_seen(kudzu):
    places = [(0, 1299), (70, 3), (71, 700), (600, 640), (1032, 0), (1032, 1299)]
    settings = {
        "grid": {"rows": 1033, "cols": 1300, "cell_size": 100},
        "time": {"steps": 1},
        "introductions": tuple({"row": row, "col": col} for row, col in places),
        "design": {"traps": len(places), "every": 1, "goal": "new-cells"},
    }
    kudzu("design", kudzu.scenario(settings), "-o", "sites.csv", "--replicates=2")
    (risk,) = read_result(kudzu.folder / "sites-design.h5")["probability"]
    assert list(zip(*np.nonzero(risk), strict=True)) == places


def test_traps_reach_across_a_wrapped_edge(kudzu):
    settings = invasion(kudzu.folder, edge="wrap")
    reference = Reference(kudzu, settings, 0.4, 110)
    found, sites, _ = design(kudzu, settings, traps=2, detect=0.4, half_distance=110)
    assert set(sites) == set(
        max(combinations(CELLS, 2), key=lambda each: reference.merit(each, "detection"))
    )
    assert found["score"]["design"] == pytest.approx(
        reference.scores(sites, "detection", fresh=True).mean(), rel=1e-5
    )


def test_the_random_placement_scores_as_the_mean_of_all_choices(kudzu):
    settings = invasion(kudzu.folder)
    reference = Reference(kudzu, settings, 0.5)
    found, _, _ = design(kudzu, settings, traps=2, detect=0.5)
    means = [reference.scores(s, "detection", fresh=True).mean() for s in combinations(CELLS, 2)]
    assert abs(found["score"]["random"] - np.mean(means)) < 4.9 * np.std(means) / np.sqrt(20)


@pytest.mark.parametrize("goal", GOALS)
def test_the_scenarios_own_surveys_count_as_already_there(kudzu, goal):
    """They are certain, so that the reference need not know their draws."""
    watched = CELLS.reshape(SHAPE) % COLS < 2
    settings = invasion(kudzu.folder, watched=watched)
    settings["surveys"] = ({"where": "watched", "detect": 1, "at_steps": VISITS},)
    reference = Reference(kudzu, settings, np.where(watched, 1, 0.5))
    found, sites, _ = design(kudzu, settings, traps=2, detect=0.5, goal=goal)
    own = CELLS[watched.ravel()].tolist()
    best = max(reference.merit([*own, *each], goal) for each in combinations(CELLS, 2))
    assert reference.merit(own + sites, goal) == pytest.approx(best)
    for score, traps in [(found["score"]["design"], own + sites), (found["score_without"], own)]:
        assert score == pytest.approx(reference.scores(traps, goal, fresh=True).mean(), rel=1e-5)


def test_a_survey_at_the_sites_detects_as_often_as_the_design_says(kudzu):
    """With many in a cell, in a stage that alone can be trapped, and only in some months."""
    traps = {"detect": {"value": 0.05, "months": [3, 5], "otherwise": 0.01}, "stages": ["adult"]}
    traps |= {"half_distance": 150, "months": [3, 4, 5]}
    stages = {"name": "egg", "advance": 0.5}, {"name": "adult", "survival": 0.7, "fecundity": 1.5}
    settings = {
        "grid": {"rows": 15, "cols": 18, "cell_size": 100},
        "time": {"start": "2021-01-01", "steps": 6, "step_length": "1 month"},
        "replicates": 1500,
        "population": {"capacity": 20, "stages": stages},
        "dispersal": ({"kernel": "exponential", "scale": 60},),
        "introductions": ({"fraction": 0.01, "count": 5},),
    }
    path = kudzu.scenario(settings | {"design": traps | {"traps": 5}})
    chance = kudzu.json("design", path, "-o", "sites.csv", "--threads=1")["score"]["design"]
    result = kudzu.simulate(
        settings | {"surveys": (traps | {"sites": "sites.csv"},)}, "--threads=1"
    )
    assert 0.15 < chance < 0.85
    assert_drawn_from(result["detected"].any(axis=1).sum(), stats.binom(1500, chance))
