"""Barriers, attraction, networks and links, from the scenario to where individuals end up."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from osgeo import osr
from scipy import stats

from support.landscapes import landing_chances, plain_grid, point, release, simulate_on
from support.maps import geojson
from support.significance import assert_drawn_from, assert_poisson_map

PARENTS, FECUNDITY = 200, 500
SENT = PARENTS * FECUNDITY
DROP_OFF = 700


def jump(east):
    """The kernel that goes so many cells east."""
    return {"kernel": "matrix", "weights": ([0] * 2 * east + [1],)}


def move(kudzu, entry, layers, steps=1, time=None, **population):
    settings = {
        "grid": {"like": "start"},
        "time": time or {"steps": steps},
        "population": {"competition": "none", "movement": ({"share": 1} | entry,)} | population,
        "introductions": ({"layer": "start"},),
    }
    return simulate_on(kudzu, settings, layers)


def write_lines(kudzu, *lines):
    (kudzu.folder / "lines.json").write_text(geojson("MultiLineString", lines))
    return {"file": "lines.json", "drop_off": DROP_OFF}


def ride(kudzu, network, sources):
    return release(kudzu, [{"network": network}], {}, sources, FECUNDITY)


def past(metres, length=100):
    """The share that gets `metres` past the end of the `length` on which it boards."""
    return DROP_OFF / length * -np.expm1(-length / DROP_OFF) * np.exp(-metres / DROP_OFF)


def along(cells, length=100):
    """The share in its own cell and each later one, of a line that ends in the last."""
    return -np.diff([1, *past(length * np.arange(cells - 1), length), 0])


def test_the_sea_is_as_permeable_as_its_layer_says(kudzu):
    start = point((1, 7), SENT, 0, 1)
    start[0, 2:4] = np.nan
    layers = {"start": start, "land": 1 + 0 * start, "ground": [[1, 0, 0.5, 0.4, 1, 0, 1]]}
    result = move(kudzu, jump(3) | {"permeability": "ground"}, layers, survival="land")
    assert_drawn_from(result["abundance"][1, 0, 4], stats.binom(SENT, 0.2))
    assert result["total"][0, 1] == SENT


def test_a_barrier_stops_only_its_own_entry(kudzu):
    dispersal = [jump(2) | {"permeability": "ground", "share": 0.7}, jump(3)]
    landed = release(
        kudzu, dispersal, {"ground": [[1, 0, 1, 1]]}, point((1, 4), PARENTS, 0, 0), FECUNDITY
    )
    assert_poisson_map(landed, [0, 0, 0, 0.3 * SENT])


def test_a_pass_opens_with_the_season(kudzu):
    summer = {"value": "ground", "months": [1, 2], "otherwise": 1}
    time = {"start": "2021-01-01", "end": "2021-03-31", "step_length": "1 month"}
    layers = {"start": [[9, 0, 0]], "ground": [[1, 0, 1]]}
    result = move(kudzu, jump(2) | {"permeability": summer}, layers, time=time)
    assert_array_equal(result["abundance"][:, 0, 2], [0, 0, 0, 9])


def test_towns_share_the_travellers_by_gravity(kudzu):
    entry = {"kernel": "2dt", "scale": 300, "shape": 1, "toward": "E", "concentration": 1}
    rng = np.random.default_rng(1)
    people = np.where(rng.random((121, 121)) < 0.002, rng.pareto(1, (121, 121)), 0)
    pull = landing_chances(entry, 60, rays=16384) * people
    dispersal = [entry | {"attraction": "people"}]
    landed = release(kudzu, dispersal, {"people": people}, point(pull.shape, PARENTS), 200)
    assert_poisson_map(landed, PARENTS * 200 * pull / pull.sum())


def test_movers_follow_an_attraction_that_changes(kudzu):
    fairs = [point((30, 70), 5, 2, 66), point((30, 70), 0), point((30, 70), 1e6, 28, 3)]
    time = {"start": "2021-01-01", "end": "2021-03-31", "step_length": "1 month"}
    entry = {"kernel": "cauchy", "scale": 100, "attraction": "fair"}
    result = move(kudzu, entry, {"start": point((30, 70), 50), "fair": fairs}, time=time)
    assert_array_equal(result["abundance"][:, 2, 66], [0, 50, 50, 0])
    assert result["abundance"][3, 28, 3] == 50


def test_a_barrier_does_not_send_the_attracted_elsewhere(kudzu):
    layers = {"start": [[0, 0, SENT, 0, 0]], "people": [[3, 0, 0, 0, 1]]}
    entry = {"kernel": "exponential", "scale": 90, "attraction": "people", "permeability": "ground"}
    moved = move(kudzu, entry, layers | {"ground": [[1, 0, 1, 1, 1]]})["abundance"][1, 0]
    assert_drawn_from(moved, stats.binom(SENT, [0, 0, 0.75, 0, 0.25]))


STRAIGHT = {
    "one line": [[(0, 150), (2500, 150)]],
    "many points": [[(x, 150) for x in range(0, 2501, 4)]],
    "drawn twice": [[(0, 150), (1300, 150), (2500, 150)], [(2500, 150), (1300, 150), (0, 150)]],
    "in parts": [[(930, 150), (0, 150)], [(930, 150), (1400, 150)], [(2500, 150), (1400, 150)]],
    "with a gap": [[(0, 150), (1099.9, 150)], [(1100.1, 150), (2500, 150)]],
    "overlapping": [[(0, 150), (1150.2, 150)], [(1150, 150), (2500, 150)]],
    "under a bridge": [[(0, 150), (2500, 150)], [(1150, 0), (1150, 300)]],
}


@pytest.mark.parametrize("name", STRAIGHT)
def test_travellers_drop_off_along_a_road(kudzu, name):
    landed = ride(kudzu, write_lines(kudzu, *STRAIGHT[name]), point((3, 25), PARENTS, 1, 8))
    expected = np.zeros((3, 25))
    expected[1, 8:] += along(17) / 2
    expected[1, 8::-1] += along(9) / 2
    assert_poisson_map(landed, SENT * expected)


@pytest.mark.parametrize("junction", ["shared point", "on the line", "just short"])
def test_a_junction_divides_travellers_evenly(kudzu, junction):
    road = [(0, 50), *([(550, 50)] if junction == "shared point" else []), (1200, 50)]
    branch = [(550, 50.5 if junction == "just short" else 50), (550, 800)]
    network = write_lines(kudzu, road, branch) | {"directed": True}
    landed = ride(kudzu, network, point((8, 12), PARENTS, 7, 0))
    expected = np.zeros((8, 12))
    expected[7] = along(12)
    expected[7, 6:] /= 2
    expected[6::-1, 5] = along(13)[6:] / 2
    assert_poisson_map(landed, SENT * expected)


def test_a_river_runs_one_way_and_by_its_own_length(kudzu):
    river = write_lines(kudzu, [(0, 900), (900, 0)]) | {"directed": True}
    landed = ride(kudzu, river, point((9, 9), PARENTS, 2, 2))
    assert_poisson_map(landed, SENT * np.diag([0, 0, *along(7, 100 * np.sqrt(2))]))


def test_a_road_may_leave_the_map_and_come_back(kudzu):
    loop = write_lines(kudzu, [(0, 150), (400, 150), (400, 50), (100, 50)]) | {"directed": True}
    result = move(kudzu, {"network": loop}, {"start": [[SENT, 0], [0, 0]]})
    chances = [[1 - past(0), past(0) - past(100)], [0, past(600)]]
    assert_drawn_from(result["abundance"][1], stats.binom(SENT, chances))
    assert result["lost"][0, 1] == SENT - result["total"][0, 1]


def test_any_kernel_gives_the_distance_on_a_ring_road(kudzu):
    ring = write_lines(kudzu, [(50, 50), (150, 50), (150, 150), (50, 150), (50, 50)])
    entry = {"kernel": "table", "distances": [4150, 4150.001], "probabilities": [0, 1]}
    entry["network"] = ring | {"drop_off": None}
    landed = release(kudzu, [entry], {}, point((2, 2), PARENTS, 1, 0), FECUNDITY)
    assert_poisson_map(landed, SENT * np.array([[0.25, 0.5], [0, 0.25]]))


def test_those_far_from_any_route_stay_in_their_cell(kudzu):
    road = write_lines(kudzu, [(0, 50), (300, 50)])
    sources = point((3, 3), PARENTS, 0, 1)
    assert_poisson_map(ride(kudzu, road, sources), FECUNDITY * sources)
    assert_array_equal(move(kudzu, {"network": road}, {"start": sources})["abundance"][1], sources)


SHIPMENTS = [
    (50, 50, 450, 250, 3),
    (60, 40, 250, 50, 1),
    (50, 50, 9e5, 50, 4),
    (250, 50, 50, 50, 9),
]


def ship(kudzu, text, **links):
    (kudzu.folder / "links.csv").write_text(text, encoding="utf-8")
    start = np.zeros((3, 5))
    start[2, 0] = SENT
    start[1, 1] = 7
    return move(kudzu, {"links": {"file": "links.csv"} | links}, {"start": start})


def table(header, rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in [header.split(), *rows])


def test_links_divide_an_origin_by_weight(kudzu):
    result = ship(kudzu, table("from_x from_y to_x to_y weight", SHIPMENTS))
    moved = result["abundance"][1]
    ends = [moved[0, 4], moved[2, 2], result["lost"][0, 1]]
    assert_drawn_from(ends, stats.binom(SENT, [3 / 8, 1 / 8, 4 / 8]))
    assert sum(ends) == SENT
    assert moved[1, 1] == 7


def test_links_as_users_save_them(kudzu):
    def moved(text, **links):
        return ship(kudzu, text, **links)["abundance"][1]

    clean = moved(table("from_x from_y to_x to_y weight", SHIPMENTS))
    untidy = [*reversed(SHIPMENTS), ("",) * 5, (50, 50, "", "", 2), (50, 50, 150, 50, 0)]
    text = table("Origin_X Origin_Y Dest_X Dest_Y Shipments", untidy, ";").replace(".", ",")
    assert_array_equal(moved("\ufeffNursery trade\n\n" + text), clean)

    assert_array_equal(moved(table("from_x from_y to_x to_y total_volume", SHIPMENTS)), clean)

    columns = dict(zip(["from_x", "from_y", "to_x", "to_y", "weight"], "abcde", strict=True))
    assert_array_equal(moved(table("a b c d e", SHIPMENTS, "\t"), columns=columns), clean)

    albers = osr.SpatialReference()
    albers.ImportFromEPSG(5070)
    to_degrees = osr.CoordinateTransformation(albers, albers.CloneGeogCS()).TransformPoint
    degrees = [(*to_degrees(*r[:2])[:2], *to_degrees(*r[2:4])[:2], r[4]) for r in SHIPMENTS]
    assert_array_equal(moved(table("from_lat from_lon to_lat to_lon trips", degrees)), clean)


@pytest.mark.parametrize(
    ("key", "text", "words"),
    [
        ("links", "from_x,from_y,to_x,to_y,weight\n50,50,150,50,-2\n", ["routes.txt:2", "-2"]),
        ("links", "from_x,from_y,to_x,to_y\n50,50,150,Leeds\n", ["routes.txt:2", "Leeds"]),
        ("links", "from_x;from_y;to_x;to_y;weight\n50;50;150;50;1.200\n", ["thousands"]),
        ("links", "from_x,from_y,to_x,to_y,id,pallets\n50,50,150,50,1,4\n", ["`pallets` may be"]),
        ("links", "from_x,from_y,to_x\n50,50,150\n", ["links.columns.to_y"]),
        ("links", "from_x,from_y,to_x,to_y\n9000,9000,50,50\n", ["0 of 1", "off the map"]),
        ("links", "from_x,from_y,to_x,to_y\n", ["routes.txt"]),
        ("network", geojson("Point", [50, 50]), ["routes.txt", "no lines"]),
        ("network", geojson("LineString", [[-900, 50], [50, 900]]), ["routes.txt", "crs"]),
    ],
)
def test_routes_that_lead_nowhere_are_refused(kudzu, key, text, words):
    (kudzu.folder / "routes.txt").write_text(text)
    entry = {key: {"file": "routes.txt", "drop_off": DROP_OFF if key == "network" else None}}
    settings = {"grid": plain_grid(3, 3), "time": {"steps": 1}, "dispersal": (entry,)}
    message = kudzu.refused("check", kudzu.scenario(settings))
    assert all(word in message for word in words), message
