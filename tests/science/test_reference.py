"""Each process against the individual-by-individual reference, in every series at every step."""

import json

import numpy as np
import pytest

from reference import model
from support.coast import (
    CELL,
    FAR,
    MONTHS,
    NEAR,
    NEIGHBOURS,
    REPLICATES,
    WANDERING,
    case,
    layers_of,
    summarise,
)
from support.landscapes import simulate_on
from support.significance import assert_same_means, critical_z

SEI = (
    {"name": "latent", "fecundity": 0, "advance": ("warmth", 0.7)},
    {"name": "infectious", "fecundity": 1.5, "survival": 0.7, "kills_host": True},
)
SEED_BANK = (
    {"name": "seed", "fecundity": 0, "survival": 0.8, "advance": 0.5, "uses_capacity": False},
    {"name": "rosette", "fecundity": 0, "survival": "moisture", "advance": 0.6},
    {"name": "flowering", "fecundity": 3, "survival": 0.7},
)
INSECT = (
    {"name": "egg", "fecundity": 0, "advance": 0.7, "uses_capacity": False},
    {"name": "nymph", "fecundity": 0, "advance": 0.5, "movement": (NEIGHBOURS | {"share": 0.5},)},
    {"name": "adult", "fecundity": 2.5, "movement": (NEAR | {"share": 0.6},)},
)

# A ring road with two spurs, of which one leaves the map and returns, and one ends in the sea.
ROADS = [
    [[130, 110], [420, 290], [260, 470], [130, 110]],
    [[420, 290], [610, 600], [840, 370]],
    [[130, 110], [770, 60]],
]
SHIPMENTS = [[150, 280, 650, 440, 3], [150, 280, 850, 40, 1], [350, 120, 550, 200, 0.5]]
RIDE = {"kernel": "exponential", "scale": 400}
NETWORK, LINKS = {"file": "roads.geojson", "crs": "EPSG:5070"}, {"file": "shipments.csv"}


def write_routes(folder):
    roads = {"type": "MultiLineString", "coordinates": ROADS}
    (folder / "roads.geojson").write_text(json.dumps(roads))
    header = "from_x,from_y,to_x,to_y,weight"
    np.savetxt(folder / "shipments.csv", SHIPMENTS, "%g", ",", header=header, comments="")


CASES = {
    "hosts": case(),
    "xorwow": case(rng="xorwow"),
    "wrap": case(edge="wrap"),
    "occupancy": case({"capacity": "patches", "cell_survival": 0.95}, replicates=5 * REPLICATES),
    "thin stands": case({"sites": 20, "fecundity": 2}),
    "layered rates": case(
        {
            "survival": "moisture",
            "fecundity": (2, "warmth"),
            "establishment": ("moisture", "warmth"),
            "cell_survival": 0.97,
        }
    ),
    "no dispersal": case(dispersal=None),
    "start anywhere": case(dispersal=(NEAR | {"start": "anywhere", "max_distance": 200},)),
    "no competition": case({"competition": "none", "fecundity": 0.5}),
    "introductions": case(
        introductions=(
            {"fraction": 0.5, "count": 4},
            {"row": 3, "col": 6, "count": 99, "step": 2},
            {"layer": "start", "step": 4},
        )
    ),
    "rates": case(
        introductions=(
            {"layer": "start"},
            {"row": 1, "col": 7, "rate": 2.5},
            {"rate": ("people", 0.2), "step": 3},
        )
    ),
    "allee": case({"allee": 4, "fecundity": 1.5}),
    "beverton-holt": case({"competition": "beverton-holt", "capacity": "lush", "survival": 0.6}),
    "ricker": case(
        {
            "competition": "ricker",
            "capacity": "lush",
            "survival": 0.5,
            "fecundity": (2, "warmth"),
            "establishment": ("moisture", 0.7),
        }
    ),
    "host death": case({"stages": SEI, "survival": 0.95, "fecundity": None}),
    "seed bank": case(
        {"stages": SEED_BANK, "survival": None, "fecundity": None},
        introductions=({"layer": "start", "stage": "flowering"},),
    ),
    "seed bank with allee": case(
        {"stages": SEED_BANK, "survival": None, "allee": 3},
        introductions=({"layer": "start", "stage": "flowering"}, {"layer": "start", "count": 2}),
    ),
    "movement": case({"movement": WANDERING}),
    "movement, xorwow": case({"movement": WANDERING}, rng="xorwow", edge="wrap"),
    "movement, no competition": case(
        {"movement": WANDERING, "competition": "none", "fecundity": 0.5}
    ),
    "moving stages": case(
        {"stages": INSECT, "survival": 0.9, "cell_survival": 0.98},
        introductions=({"layer": "start", "stage": "adult"}, {"layer": "start", "stage": "nymph"}),
    ),
    "permeability": case(
        {"fecundity": 1.5}, dispersal=(NEAR | {"permeability": "ground"}, FAR | {"share": 0.1})
    ),
    "blocked movers": case(
        {"movement": (NEAR | {"share": 0.7, "permeability": "ground"},), "fecundity": 0.6}
    ),
    "attraction": case(dispersal=(NEAR | {"attraction": "people"},)),
    "attracted movers": case({"movement": (NEAR | {"share": 0.5, "attraction": "people"},)}),
    "network": case(dispersal=(NEAR, RIDE | {"share": 0.6, "network": NETWORK})),
    "river": case({"movement": (RIDE | {"share": 0.7, "network": NETWORK | {"directed": True}},)}),
    "links": case(dispersal=(NEAR, {"share": 0.6, "links": LINKS})),
    "shipped movers": case({"movement": ({"share": 0.7, "links": LINKS},)}),
    "seasons": case(
        {
            "fecundity": {"monthly": [0, 0.5, 2, 1, 0, 1.5, 9, 9, 9, 9, 9, 9]},
            "cell_survival": {"value": "moisture", "months": [2], "otherwise": 1},
        },
        time=MONTHS,
    ),
    "falling capacity": case({"capacity": "thinning"}, time=MONTHS),
    "falling capacity with stages": case(
        {"capacity": "thinning", "stages": SEI, "survival": None},
        time=MONTHS,
        replicates=3 * REPLICATES,
    ),
}


def compare(kudzu, settings, believed):
    layers = layers_of(settings)
    write_routes(kudzu.folder)
    expected = model.simulate(believed, layers, CELL, kudzu.folder)
    ours = summarise(simulate_on(kudzu, settings, layers, CELL), expected)
    theirs = summarise(expected, expected)
    assert_same_means(ours, theirs)

    mean, error = theirs["total"]
    visible = critical_z(len(theirs) * len(mean)) * np.hypot(error, ours["total"][1]) / mean
    assert visible.max() < 0.03, "too few replicates to see an error of 3% in the total"


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_the_reference(kudzu, name):
    compare(kudzu, CASES[name], CASES[name])


@pytest.mark.parametrize("error", [{"fecundity": 0.9 * 1.03}, {"survival": 0.8 * 0.98}], ids=str)
def test_a_small_error_in_a_rate_is_noticed(kudzu, error):
    with pytest.raises(AssertionError, match="total at step"):
        compare(kudzu, case(), case(error))
