"""A layer is put on the grid as its use needs, and no use changes it for another."""

import numpy as np
import pytest

from support.maps import geojson, load, scenario

COARSE = {"like": "a", "cell_size": 500}
HOSTS = np.random.default_rng(1).integers(0, 100, (20, 20))


def filled(kudzu, layers, population, grid=COARSE):
    """Each cell's capacity."""
    everywhere = ({"fraction": 1, "count": 10**6},)
    result, _ = load(kudzu, layers, grid=grid, population=population, introductions=everywhere)
    return result["abundance"][0]


def by_block(values):
    return values.reshape(4, 5, 4, 5).sum(axis=(1, 3))


@pytest.mark.parametrize("capacity", ["a", {"value": "a"}])
def test_a_layer_that_is_the_whole_capacity_keeps_its_total(kudzu, capacity):
    kudzu.raster("a.tif", HOSTS)
    layers, population = {"a": "a.tif"}, {"capacity": capacity}
    np.testing.assert_array_equal(filled(kudzu, layers, population), by_block(HOSTS))
    assert filled(kudzu, layers, population, {"like": "a", "cell_size": 30}).sum() == HOSTS.sum()


def test_a_share_and_a_density_are_averaged(kudzu):
    kudzu.raster("a.tif", HOSTS % 2)
    share = filled(kudzu, {"a": "a.tif"}, {"capacity": (200, "a")})
    np.testing.assert_array_equal(share, 8 * by_block(HOSTS % 2))
    kudzu.raster("a.tif", HOSTS)
    density = filled(kudzu, {"a": "a.tif"}, {"capacity_per_ha": "a"})
    np.testing.assert_array_equal(density, by_block(HOSTS))


def test_sparse_counts_are_doubted_though_their_mean_is_small(kudzu):
    kudzu.raster("a.tif", np.where(HOSTS > 95, 5, 0))
    settings = scenario({"a": "a.tif"}, grid=COARSE, population={"capacity": (50, "a")})
    assert 'resample = "sum"' in kudzu.refused("check", kudzu.scenario(settings))


MASK = np.where(HOSTS > 80, 1, np.nan)


@pytest.mark.parametrize("fill", [None, 0])
@pytest.mark.parametrize("population", [{"capacity": (200, "a")}, {"capacity_per_ha": (8, "a")}])
def test_the_part_of_a_cell_without_data_has_no_hosts(kudzu, population, fill):
    kudzu.raster("a.tif", MASK)
    found = filled(kudzu, {"a": {"file": "a.tif", "fill": fill}}, population)
    np.testing.assert_array_equal(found, 8 * by_block(HOSTS > 80))


def test_gaps_that_two_factors_share_count_once(kudzu):
    kudzu.raster("a.tif", MASK)
    layers, population = {"a": "a.tif", "b": "a.tif"}, {"capacity": (200, "a", "b")}
    settings = scenario(layers, grid=COARSE, population=population)
    assert "fill = 0" in kudzu.refused("check", kudzu.scenario(settings))
    found = filled(kudzu, layers | {"b": {"file": "a.tif", "fill": 0}}, population)
    np.testing.assert_array_equal(found, 8 * by_block(HOSTS > 80))


def test_a_treatment_covers_only_the_part_of_a_cell_with_data(kudzu):
    kudzu.raster("a.tif", MASK)
    spray = ({"at_steps": [1], "where": "a", "kill": 1, "cost_per_ha": 1},)
    result, _ = load(kudzu, {"a": "a.tif"}, grid=COARSE, treatments=spray)
    assert result["cost"].sum() == pytest.approx((HOSTS > 80).sum())


@pytest.mark.parametrize("cell_size", [70, 200, 500])
@pytest.mark.optimised
def test_a_narrow_barrier_is_refused_or_stays_tight(kudzu, cell_size):
    row, col = np.indices((40, 40))
    kudzu.raster("a.tif", 1.0 * (col != 10 + row // 2))

    def settings(resample):
        return scenario(
            {"a": {"file": "a.tif", "resample": resample}},
            grid={"like": "a", "cell_size": cell_size},
            time={"steps": 20},
            population={"capacity": (1000, "a"), "fecundity": 3},
            dispersal=({"kernel": "exponential", "scale": 600, "permeability": "a"},),
            introductions=({"x": 300, "y": 2000, "count": 100},),
        )

    assert 'resample = "min"' in kudzu.refused("check", kudzu.scenario(settings(None)))
    tight, open_ = (kudzu.simulate(settings(resample)) for resample in ("min", "mean"))
    assert (tight["arrival"][:, 0] >= 0).any()
    assert (tight["arrival"][:, -2:] < 0).all()
    assert (open_["arrival"][:, -2:] >= 0).any()
    np.testing.assert_array_equal(tight["layer_a"], open_["layer_a"])


@pytest.mark.parametrize(
    ("keys", "capacity"), [({}, (2, "a")), ({"curve": ((0, 0), (100, 200))}, "a")]
)
def test_a_factor_that_may_be_a_count_is_refused_until_resample_says(kudzu, keys, capacity):
    kudzu.raster("a.tif", HOSTS)
    layer, population = {"file": "a.tif"} | keys, {"capacity": capacity}
    path = kudzu.scenario(scenario({"a": layer}, grid=COARSE, population=population))
    assert 'resample = "sum"' in kudzu.refused("check", path)
    summed = filled(kudzu, {"a": layer | {"resample": "sum"}}, population)
    np.testing.assert_array_equal(summed, 2 * by_block(HOSTS))
    averaged = filled(kudzu, {"a": layer | {"resample": "mean"}}, population)
    np.testing.assert_allclose(averaged, 2 * by_block(HOSTS) / 25, atol=0.5)
    np.testing.assert_array_equal(filled(kudzu, {"a": layer}, population, None), 2 * HOSTS)


@pytest.mark.parametrize(("layer", "times"), [("a", 1), ((3, "a"), 3)])
def test_no_outbreak_is_lost_on_other_cells(kudzu, layer, times):
    found = (HOSTS < 5).astype(int)
    kudzu.raster("a.tif", found)
    for size in (500, 130, 40):
        result, _ = load(
            kudzu,
            {"a": "a.tif"},
            grid={"like": "a", "cell_size": size},
            population={"capacity": 1000},
            introductions=({"layer": layer},),
        )
        assert result["total"][0, 0] == times * found.sum()


def test_one_layer_is_a_count_a_mean_and_codes_at_once(kudzu):
    codes = np.where(np.arange(20) < 8, 1, 9) * np.ones((20, 1), int)
    kudzu.raster("a.tif", codes)
    result, _ = load(
        kudzu,
        {"a": "a.tif"},
        grid=COARSE,
        population={"capacity": "a"},
        introductions=({"fraction": 1, "count": 1000},),
        impacts={"loss": "a"},
        zones={"z": {"layer": "a", "by_code": True}},
    )
    assert result["total"][0, 0] == codes.sum()
    assert result["impact_loss"][0, 1] == pytest.approx((by_block(codes) ** 2 / 25).sum())
    zones = {name: values[0, 0] for name, values in result.items() if "occupied_z" in name}
    assert zones == {"occupied_z_1": 8, "occupied_z_9": 8}


def test_a_treatment_that_does_nothing_changes_no_dataset(kudzu):
    kudzu.raster("a.tif", np.ones((20, 20)))
    ring = [[730, 730], [1270, 730], [1270, 1270], [730, 1270], [730, 730]]
    (kudzu.folder / "q.json").write_text(geojson("Polygon", [ring]))
    settings = scenario(
        {"a": "a.tif", "q": "q.json"},
        replicates=20,
        population={"capacity": 50, "fecundity": 2},
        dispersal=({"kernel": "exponential", "scale": 150},),
        introductions=({"row": 10, "col": 10, "count": 10},),
        zones={"q": {"layer": "q", "quarantine": True}},
    )
    without = kudzu.simulate(settings)
    treated = kudzu.simulate(settings | {"treatments": ({"where": "q", "every": 1, "kill": 0},)})
    assert without["escaped_q"].sum() > 0
    for name, values in without.items():
        if name != "treated_ha":
            np.testing.assert_array_equal(treated[name], values, err_msg=name)
    assert treated["treated_ha"][0, 1] == pytest.approx(5.4**2, rel=0.01)


def test_a_capacity_that_rounding_would_change_much_is_refused(kudzu):
    kudzu.raster("a.tif", np.full((4, 4), 0.3))
    path = kudzu.scenario(scenario({"a": "a.tif"}, population={"capacity": "a"}))
    assert "4.8 in all" in kudzu.refused("check", path)
