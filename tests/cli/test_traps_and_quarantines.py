"""Traps, delimiting surveys, `scale` and cost layers as users meet them: files, faults, resumes."""

import json
import signal

import h5py
import numpy as np
import pytest
from osgeo import gdal, osr

from support.driver import read_result
from support.outbreaks import outbreak
from support.resuming import Work, stop_after_a_save

GRID = {"crs": "EPSG:27700", "cell_size": 1000, "bounds": [400_000, 200_000, 430_000, 220_000]}
POINTS = [(410_500, 210_500), (410_500, 210_500), (402_300, 218_100), (429_900, 200_200)]
TRAPS = {"sites": "sites.csv", "every": 1, "detect": 0.3, "half_distance": 150}
LOOK = {"every": 1, "detect": 0.2}
DELIMIT = {"every": 1, "where": "detected", "buffer": 200}
TWO_KERNELS = {"kernel": "exponential", "scale": 80}, {"kernel": "uniform", "share": 0.05}
QUARANTINE = {"every": 1, "scale": {"dispersal": [1, 0]}, "for_steps": 2}


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def test_sites_in_any_form_give_the_same_result(kudzu):
    def trapped(name, **keys):
        survey = TRAPS | {"sites": name, "half_distance": "2 km", "cost_per_site": 1} | keys
        start = ({"fraction": 1, "count": 20},)
        settings = outbreak(
            grid=GRID, time={"steps": 1}, introductions=start, surveys=(survey,), dispersal=None
        )
        result = kudzu.simulate(settings, "--threads", 1)
        return result["found"].tobytes(), result["cost"][0, 1]

    systems = osr.SpatialReference(), osr.SpatialReference()
    for system, code in zip(systems, (27700, 4326), strict=True):
        system.ImportFromEPSG(code)
        system.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    degrees = [p[:2] for p in osr.CoordinateTransformation(*systems).TransformPoints(POINTS)]
    features = [
        {"type": "Feature", "properties": {}, "geometry": {"type": "Point", "coordinates": point}}
        for point in degrees
    ]
    commas = [[str(value).replace(".", ",") for value in point] for point in degrees]
    kept = [(*point, "delta") for point in POINTS] + [(0, 0, "lost"), ("", "", "lost")]
    files = {
        "plain.csv": (lines([("x", "y"), *POINTS]), {}),
        "titled.csv": ("Traps of 2024\n\n" + lines([("Easting", "Northing"), *POINTS], ";"), {}),
        "degrees.csv": (lines([("lon", "lat"), *commas], ";"), {}),
        "named.tsv": (
            lines([("a", "b"), *degrees], "\t"),
            {"columns": {"lon": "a", "lat": "b"}, "crs": "EPSG:4326"},
        ),
        "some.csv": (lines([("x", "y", "kind"), *kept]), {"filter": {"kind": "delta"}}),
        # A trap that has caught nothing is a trap all the same.
        "catches.csv": (
            lines([("x", "y", "count", "present", "date"), *[(*p, 0, "no", "") for p in POINTS]]),
            {},
        ),
        "reviewed.csv": (
            lines([("x", "y", "verification_status"), *[(*p, "rejected") for p in POINTS]]),
            {},
        ),
        "sites.geojson": (json.dumps({"type": "FeatureCollection", "features": features}), {}),
    }
    for name, (text, _) in files.items():
        (kudzu.folder / name).write_text(text)
    gdal.UseExceptions()
    for name in "sites.gpkg", "sites.gpx", "sites.shp":
        gdal.VectorTranslate(str(kudzu.folder / name), str(kudzu.folder / "sites.geojson"))
        files[name] = None, {}

    results = {name: trapped(name, **keys) for name, (_, keys) in files.items()}
    assert any(results["plain.csv"][0])
    assert results["plain.csv"][1] == len(POINTS)
    assert [name for name in files if results[name] != results["plain.csv"]] == []


@pytest.fixture
def folder(kudzu):
    """The map of `outbreak`, with a lake in its north-west cell."""
    files = {
        "sites.csv": "x,y\n950,750\n250,250\n",
        "far.csv": "x,y\n950,750\n9500,750\n",
        "blank.csv": "x,y\n950,750\n,\n250,\n",
        "empty.csv": "x,y\n",
        "lake.csv": "x,y\n950,750\n50,1150\n",
    }
    for name, text in files.items():
        (kudzu.folder / name).write_text(text)
    land = np.ones((12, 17), "f4")
    land[0, 0] = np.nan
    corner, steep = np.zeros((12, 17), "f4"), np.ones((12, 17), "f4")
    corner[-1, -1], steep[3, 3] = 1, 2e6
    for name, values in {"land": land, "corner": corner, "steep": steep}.items():
        kudzu.raster(f"{name}.tif", values)


def planned(**plan):
    names = [name for name in ("land", "corner", "steep") if repr(name) in repr(plan)]
    layers = {name: f"{name}.tif" for name in names} | plan.pop("layers", {})
    on_layers = {"grid": None} if names else {}
    return outbreak(**{"dispersal": TWO_KERNELS, "layers": layers or None} | on_layers | plan)


def surveys(*entries, **plan):
    return {"surveys": entries} | plan


def treatment(keys, **plan):
    return {"treatments": (QUARANTINE | keys,)} | plan


LUCK = {"luck": {"random": {"mean": 0.5, "sd": 0.1, "distribution": "beta"}}}
WRONG = [
    (surveys(TRAPS | {"sites": "far.csv"}), "1 of its 2 sites is off the map"),
    (surveys(TRAPS | {"sites": "blank.csv"}), "no coordinates"),
    (surveys(TRAPS | {"sites": "empty.csv"}), "empty.csv"),
    (surveys(TRAPS | {"sites": "missing.csv"}), "missing.csv"),
    (
        surveys(
            TRAPS | {"sites": "lake.csv", "detect": "land"}, population={"capacity": (9, "land")}
        ),
        "lies outside",
    ),
    (surveys(TRAPS | {"half_distance": "21 km"}), "the limit is 200 cells"),
    (surveys(TRAPS | {"cost_per_ha": 1}), "give them a `cost_per_site`"),
    (surveys(LOOK, TRAPS | {"where": "detected"}), "an entry of its own"),
    (surveys(TRAPS | {"where": "luck"}, layers=LUCK), "take no random layer"),
    (surveys(TRAPS | {"where": "corner"}), "acts on no cell"),
    (surveys(LOOK | {"half_distance": 100}), "sites"),
    (surveys(LOOK | {"cost_per_site": 1}), "sites"),
    (surveys(DELIMIT), "that does not wait for detections"),
    (surveys(LOOK | {"buffer": 100}), 'needs where = "detected"'),
    (surveys(LOOK, DELIMIT | {"buffer": "101 km"}), "the limit is 1000 cells"),
    (surveys(LOOK, *[DELIMIT] * 8) | treatment({"where": "detected"}), "at most 8"),
    (surveys({"at_steps": [5]}, DELIMIT | {"until_step": 4}), "delimit later"),
    (treatment({"for_steps": None}), "for_steps"),
    (treatment({"scale": None}), "scale"),
    (treatment({"scale": {}}), "needs `fecundity`"),
    (treatment({"scale": {"dispersal": [1, 0, 1]}}), "3 factors for 2 entries"),
    (treatment({"scale": {"establishment": 2}}), "establishment"),
    (treatment({}, dispersal=None), "no entry of `dispersal`"),
    (treatment({"cost_per_ha": "steep"}), "a million times"),
]


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(("plan", "words"), WRONG)
def test_check_refuses_a_wrong_plan(kudzu, plan, words):
    assert words in kudzu.refused("check", kudzu.scenario(planned(**plan)))


@pytest.mark.usefixtures("folder")
def test_a_reach_far_below_a_cell_gets_a_warning(kudzu):
    for half, warns in (20, True), (30, False):
        path = kudzu.scenario(planned(**surveys(TRAPS | {"half_distance": half})))
        assert ("far less than a cell" in kudzu("check", path).stderr) == warns


def everything(steps, **settings):
    scale = {"fecundity": 0.8, "establishment": 0.5, "dispersal": [1, 0.1]}
    response = {"where": "detected", "every": 7, "for_steps": 5, "cost_per_ha": "land"}
    return planned(
        time={"steps": steps},
        population={"capacity": (20, "land"), "survival": 0.6, "fecundity": 1.5},
        surveys=(TRAPS | {"cost_per_site": 2}, DELIMIT | {"detect": 0.01, "cost_per_ha": 0.1}),
        treatments=(response | {"scale": scale},),
        budget={"per_step": 60},
        impacts={"crops": {"value": 1}},
        discount=0.001,
        **settings,
    )


@pytest.mark.usefixtures("folder")
def test_a_resumed_run_keeps_its_zone_and_its_scaled_cells(kudzu):
    whole = kudzu.simulate(everything(1500, output={"every": 500}), "--threads=1")
    work = Work("run", output="cut.h5", result="cut.h5")
    stop_after_a_save(kudzu, work, signal.SIGTERM)

    sites = (kudzu.folder / "sites.csv").read_text()
    (kudzu.folder / "sites.csv").write_text(sites.replace("250,250", "350,250"))
    assert "sites" in kudzu.refused(*work.line("--resume"))
    (kudzu.folder / "sites.csv").write_text(sites)
    assert "resuming at step" in kudzu(*work.line("--resume", "--threads=1")).stderr
    assert whole["treated_ha"][0, -20:].any()
    np.testing.assert_equal(read_result(kudzu.folder / "cut.h5"), whole)


@pytest.mark.usefixtures("folder")
def test_a_replicate_inherits_nothing_from_the_one_before(kudzu):
    settings = everything(16, replicates=6)
    np.testing.assert_equal(*(kudzu.simulate(settings, "--threads", n) for n in (1, 6)))


@pytest.mark.usefixtures("folder")
def test_the_scenario_in_a_result_gives_that_result(kudzu):
    path = kudzu.run(everything(16, rng="xorwow"), output="first.h5")
    with h5py.File(path) as result:
        text = result.attrs["scenario"]
    text = text.decode() if isinstance(text, bytes) else text
    np.testing.assert_equal(kudzu.simulate(text), read_result(path))


@pytest.mark.usefixtures("folder")
def test_a_sweep_gives_the_runs_of_its_values(kudzu):
    """Factors of 1, and equal ones, take other paths through the engine."""
    values = {
        "treatments.[0].scale.establishment": [1, 0.2],
        "treatments.[0].scale.dispersal.[1]": [1, 0],
        "surveys.[0].half_distance": [400, 50],
    }
    parameters = tuple({"key": key, "values": each} for key, each in values.items())
    sweep = {"design": "grid", "parameters": parameters, "outputs": ["total"]}
    path = kudzu.scenario(everything(16, sweep=sweep))
    kudzu("sweep", path, "-o", "sweep.h5", "--threads=1")
    runs = [
        kudzu.simulate(
            path, *(f"--set={k}={v[i]}" for (k, v), i in zip(values.items(), place, strict=True))
        )
        for place in np.ndindex(2, 2, 2)
    ]
    swept = read_result(kudzu.folder / "sweep.h5")["total"].ravel().tolist()
    assert sorted(swept) == sorted(run["total"][0, -1] for run in runs)
    assert len(set(swept)) > 4
