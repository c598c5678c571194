"""Treatments that scale fecundity, establishment and dispersal, against Poisson means."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from support.posteriors import Posterior, landscape, outbreak
from support.significance import assert_drawn_from, assert_poisson_map, critical_z
from support.standing import SHAPE, still

RNG = np.random.default_rng(3)
COVER, OTHER = RNG.integers(0, 5, (2, *SHAPE)) / 4
VIGOUR = RNG.integers(1, 5, SHAPE) / 4
START = 400.0 * (RNG.random(SHAPE) < 0.7)
LAYERS = {"cover": COVER, "other": OTHER, "vigour": VIGOUR}
EAST = {"kernel": "matrix", "weights": ([0, 0, 1],)}
SOUTH = {"kernel": "matrix", "weights": ([0], [0], [1])}
WEST = {"kernel": "matrix", "weights": ([1, 0, 0],)}
ANNUAL = {"competition": "none", "survival": 0, "fecundity": 2}


def factor(scale, cover=COVER):
    return 1 - cover * (1 - scale)


def scaled(where="cover", **scale):
    return {"at_steps": [0], "where": where, "scale": scale, "for_steps": 1}


def breed(kudzu, treatments, population=ANNUAL, dispersal=(EAST,), start=START, **settings):
    plan = {"treatments": treatments, "population": population, "dispersal": dispersal}
    return still(kudzu, start, LAYERS, grid={"edge": "wrap"}, **plan | settings)


def east(values):
    return np.roll(values, 1, 1)


@pytest.mark.parametrize(
    "population",
    [
        ANNUAL,
        ANNUAL | {"fecundity": (2, "vigour"), "establishment": "vigour"},
        {"competition": "none", "stages": ({"name": "adult", "survival": 0, "fecundity": 2},)},
    ],
)
def test_fecundity_acts_at_the_source_and_establishment_where_they_land(kudzu, population):
    treatments = scaled(fecundity=3, establishment=0.2), scaled("other", fecundity=0)
    result = breed(kudzu, treatments, population)
    own = VIGOUR if "establishment" in population else 1
    sent = START * 2 * own * factor(3) * factor(0, OTHER)
    assert_poisson_map(result["abundance"][1], east(sent) * own * factor(0.2))


@pytest.mark.parametrize(
    ("shares", "factors"),
    [
        ((None, 0.3, 0.2), [1, 0, 0.5]),
        ((None, 0.3, 0.2), [0.25, 1, 1]),
        ((None, 0.3, 0.2), [0.5]),
        ((None, (0.3, "vigour"), 0.2), [0.5, 0.25, 0]),
        ((None, (0.3, "vigour"), 0.2), [1, 1, 0.1]),
    ],
)
def test_each_entry_of_dispersal_has_its_own_factor(kudzu, shares, factors):
    """What one entry loses does not go to the others."""
    entries = tuple(e | {"share": s} for e, s in zip((EAST, SOUTH, WEST), shares, strict=True))
    result = breed(kudzu, (scaled(dispersal=factors),), dispersal=entries)
    south = 0.3 * (VIGOUR if isinstance(shares[1], tuple) else 1)
    sent = [
        START * 2 * share * factor(scale)
        for share, scale in zip((0.8 - south, south, 0.2), np.resize(factors, 3), strict=True)
    ]
    expected = east(sent[0]) + np.roll(sent[1], 1, 0) + np.roll(sent[2], -1, 1)
    assert_poisson_map(result["abundance"][1], expected)


def test_a_quarantine_halts_the_jumps_out_of_its_zone(kudzu):
    start = np.zeros(SHAPE)
    start[20, 30] = 10**5
    entries = EAST, {"kernel": "uniform", "share": 0.1}
    halted, slowed = (
        breed(kudzu, (scaled(1, dispersal=[1, jumps]),), dispersal=entries, start=start)
        for jumps in (0, 0.5)
    )
    assert_poisson_map(halted["abundance"][1], east(start) * 1.8)
    assert_poisson_map(slowed["abundance"][1], east(start) * 1.8 + 10**4 / start.size)


def test_it_lasts_for_its_steps_from_each_treatment(kudzu):
    treatment = {"at_steps": [1, 2, 6], "scale": {"fecundity": 0}, "for_steps": 2}
    population = {"competition": "none", "fecundity": 0.01}
    total = breed(kudzu, (treatment,), population, steps=10)["total"][0].astype(int)
    assert (np.diff(total) > 0).tolist() == [1, 0, 0, 0, 1, 1, 0, 0, 1, 1]


def test_it_scales_only_the_cells_that_a_budget_pays_for(kudzu):
    treatment = scaled(1, fecundity=0) | {"cost_per_ha": 1, "priority": "cover"}
    result = breed(kudzu, (treatment,), budget={"per_step": int((COVER == 1).sum())})
    assert_poisson_map(result["abundance"][1], east(START * 2 * (COVER < 1)))


def test_untreated_cells_keep_the_history_of_the_plan_switched_off(kudzu):
    entries = EAST, {"kernel": "exponential", "scale": 300, "max_distance": 900, "share": 0.01}
    disc = {"path": ((7550, 3550),), "radius": 300}
    off, on = (
        breed(kudzu, (scaled(where, dispersal=[0.5, 0]) | disc,), dispersal=entries)["abundance"][1]
        for where in (0, 1)
    )
    changed = np.argwhere(off != on)
    assert len(changed) > 10
    assert np.hypot(*(changed - (34, 75)).T).max() < 14


def test_movement_is_not_scaled(kudzu):
    population = {"competition": "none", "fecundity": 2, "movement": (SOUTH | {"share": 1},)}
    result = breed(kudzu, (scaled(1, dispersal=0, establishment=0),), population)
    assert np.array_equal(result["abundance"][1], np.roll(START, 1, 0))


@pytest.mark.parametrize(
    ("competition", "left"),
    [("beverton-holt", 1 / (1 + START / 900)), ("ricker", 2 ** -(START / 900))],
)
def test_crowding_keeps_the_strength_of_the_unscaled_rates(kudzu, competition, left):
    """Else a treatment would ease the crowding, and leave the equilibrium where it was."""
    population = ANNUAL | {"competition": competition, "capacity": 900}
    result = breed(kudzu, (scaled(fecundity=0.5, establishment=0.1),), population)
    assert_poisson_map(result["abundance"][1], east(START * 2 * factor(0.5)) * factor(0.1) * left)


def test_it_scales_the_chance_to_take_a_host(kudzu):
    population = {"capacity": 500, "survival": 0, "fecundity": 2}
    result = breed(kudzu, (scaled(fecundity=0.5, establishment=0.1),), population)
    chances = -np.expm1(-east(START * 2 * factor(0.5)) * factor(0.1) / 500)
    assert_drawn_from(result["abundance"][1], stats.binom(500, chances))


def test_it_keeps_to_its_kinds_of_host(kudzu):
    hosts = {"oak": {"count": 10**6}, "bay": {"count": 10**6}}
    population = {"survival": 0, "fecundity": 2, "hosts": hosts}
    treatments = (scaled(establishment=0.2) | {"hosts": "oak"}, scaled("other", fecundity=0.5))
    result = breed(kudzu, treatments, population, start=START / 4)
    expected = east(START / 2 * factor(0.5, OTHER)) * (1 + factor(0.2)) / 2
    assert_poisson_map(result["abundance"][1], expected)


def test_it_keeps_to_its_species(kudzu):
    wasp = {"population": ANNUAL, "dispersal": (EAST,), "introductions": ({"layer": "start"},)}
    treatment = scaled(fecundity=0.25) | {"species": "wasp"}
    result = breed(kudzu, (treatment,), species={"wasp": wasp})
    assert_poisson_map(result["abundance"][1], east(START * 2))
    assert_drawn_from(result["total_wasp"][0, 1], stats.poisson((START * 2 * factor(0.25)).sum()))


@pytest.mark.parametrize("coefficient", [0.8, 6], ids=["by propagules", "with excess hazard"])
def test_it_scales_the_hazard_of_a_forecast(kudzu, coefficient):
    shape, replicates = (40, 90), 60
    habitat, people, _ = landscape(shape)
    model = Posterior(outbreak(shape, 1)[1], -3, habitat=habitat)
    model = replace(model, covariates={"people": (people, coefficient)})
    cover = (np.indices(shape)[1] % 3 / 2).astype("f4")
    np.savetxt(
        kudzu.folder / "cover.asc",
        cover,
        header="ncols 90\nnrows 40\nxllcorner 0\nyllcorner 0\ncellsize 1000",
        comments="",
    )
    plan = {
        "time": {"steps": 1},
        "replicates": replicates,
        "layers": {"cover": "cover.asc"},
        "treatments": (scaled(fecundity=0.5, dispersal=0.5, establishment=0.05),),
    }
    result = kudzu.simulate(plan, "--posterior", model.write(kudzu), "--threads", 1)

    sources = model.colonised[0]
    hazard = sum(
        factor(0.25, share) * replace(model, treated=cover != share).hazard(0)
        for share in (0, 0.5, 1)
    )
    free = ~np.isnan(habitat) & ~sources
    chances = -np.expm1(-hazard * factor(0.05, cover))[free]
    counts = np.rint(result["probability"][1][free] * replicates)
    assert_drawn_from(counts, stats.binom(replicates, chances))
    for share in 0, 0.5, 1:
        part = cover[free] == share
        variance = replicates * (chances * (1 - chances))[part].sum()
        assert abs((counts - replicates * chances)[part].sum()) < critical_z(3) * variance**0.5
