"""Coasts, coordinates, outlines and sightings lie where another projection of them says."""

import json
import re

import h5py
import numpy as np
import pytest
from PIL import Image

from support.basemap import cell_of, grid_around, position, project
from support.driver import read_result

CELLS = 40
JERSEY = grid_around("EPSG:5070", -75, 40, 10_000, CELLS)
TRIANGLE = [(-76.2, 40.1), (-75.4, 41.2), (-75.1, 40.3), (-76.2, 40.1)]
SEEN = (-75.91234, 39.31234)


def run(kudzu, grid=JERSEY, **settings):
    return kudzu.run({"grid": grid, "time": {"steps": 1}, **settings})


def write_outline(kudzu, kind="Polygon", coordinates=(TRIANGLE,)):
    (kudzu.folder / "park.geojson").write_text(
        json.dumps({"type": kind, "coordinates": coordinates})
    )
    return "park.geojson"


def write_sightings(kudzu, seen=SEEN):
    (kudzu.folder / "seen.csv").write_text(
        f"lon,lat,date,status\n{seen[0]},{seen[1]},2020-05-01,present\n"
        "-74.5,40.9,2020-05-01,absent\n-76.5,39.9,2023-05-01,present\n"
    )
    return "--sightings", "seen.csv", "--until", "2021"


def page(kudzu, result, *flags, **options):
    kudzu("report", result, "-o", "report.html", "--overwrite", *flags, **options)
    return (kudzu.folder / "report.html").read_text()


def overlay(*arguments, among="results", **options):
    data = re.search(r'id="data"[^>]*>(.*?)</script>', page(*arguments, **options), re.S)
    return json.loads(data[1])[among][0]["overlay"]


def in_cells(drawn, points):
    return np.reshape(points, (-1, 2)) * CELLS / drawn["units"]


def lines_of(drawn, path):
    steps = ([int(n) for n in re.findall(r"-?\d+", line)] for line in path.split("M")[1:])
    return [in_cells(drawn, each).cumsum(axis=0) for each in steps]


def distance(lines, point):
    starts = np.concatenate([line[:-1] for line in lines])
    along = np.concatenate([np.diff(line, axis=0) for line in lines])
    share = ((point - starts) * along).sum(1) / np.maximum((along**2).sum(1), 1e-12)
    return np.hypot(*(starts + share.clip(0, 1)[:, None] * along - point).T).min()


def labels(drawn, kind):
    found = [label for label in drawn["sizes"][-1]["labels"] if label[0] == kind]
    return {text: in_cells(drawn, [x, y])[0] for _, text, x, y, _, _ in found}


def degrees(grid, place):
    west, _, _, north = grid["bounds"]
    x, y = west + place[0] * grid["cell_size"], north - place[1] * grid["cell_size"]
    return project(grid["crs"], "EPSG:4326", [(x, y)])[0]


def test_a_report_has_the_basemap_and_the_users_files_in_their_places(kudzu):
    drawn = overlay(kudzu, run(kudzu), "--outline", write_outline(kudzu), *write_sightings(kudzu))
    coast, states, outline = (
        lines_of(drawn, drawn["lines"][kind]) for kind in ("coast", "state", "outline")
    )
    assert distance(coast, position(JERSEY, -74.96, 38.93)) < 0.3  # Cape May
    assert distance(coast, position(JERSEY, -76, 40.8)) > 5
    assert distance(states, position(JERSEY, -76.5, 39.721)) < 0.1  # Mason and Dixon's line
    for lon, lat in [*TRIANGLE, np.mean(TRIANGLE[:2], axis=0)]:
        assert distance(outline, position(JERSEY, lon, lat)) < 0.05
    assert np.allclose(labels(drawn, "town")["New York"], position(JERSEY, -74, 40.73), atol=0.5)
    lon, lat = degrees(JERSEY, labels(drawn, "region")["Pennsylvania"])
    assert lon < -75.2
    assert 39.8 < lat < 42
    x, y, _ = drawn["marks"]["sighting"]
    assert np.allclose(in_cells(drawn, [y, x])[0], np.add(cell_of(JERSEY, *SEEN), 0.5), atol=0.02)


@pytest.mark.optimised
@pytest.mark.parametrize(
    ("crs", "lon", "lat", "cell"),
    [
        ("EPSG:5070", -75, 40, 10_000),
        ("EPSG:3460", 179.5, -17, 10_000),
        ("EPSG:3031", 0, -90, 60_000),
        ("EPSG:27700", -0.01, 51.5, 50),
    ],
)
def test_the_graticule_is_where_its_labels_say(kudzu, crs, lon, lat, cell):
    grid = grid_around(crs, lon, lat, cell, CELLS)
    drawn = overlay(kudzu, run(kudzu, grid))
    lines = lines_of(drawn, drawn["sizes"][-1]["graticule"])
    axes = []
    for text, place in labels(drawn, "coordinate").items():
        number, side = text.split("°")
        axes.append(int(side in ("N", "S")))
        at = degrees(grid, place)
        at[axes[-1]] = float(number) * (-1 if side in ("W", "S") else 1)
        assert np.allclose(position(grid, *at), place, atol=0.05), text
        assert distance(lines, place) < 0.05
    assert axes.count(0) >= 2
    assert axes.count(1) >= 2
    if lon > 179:
        assert {"179°E", "180°", "179°W"} <= set(labels(drawn, "coordinate"))


@pytest.mark.optimised
def test_a_grid_that_is_not_on_earth_has_its_own_coordinates(kudzu):
    drawn = overlay(kudzu, run(kudzu, {"rows": CELLS, "cols": CELLS, "cell_size": 1000}))
    ticks = labels(drawn, "coordinate")
    assert len(ticks) >= 3
    for text, (x, y) in ticks.items():
        assert float(text) == pytest.approx(1000 * (CELLS - y if x == 0 else x), abs=20)
    assert not any(drawn["lines"].values())


@pytest.mark.optimised
def test_a_report_tells_no_more_of_a_sighting_than_its_cell(kudzu):
    result = run(kudzu)
    nearby = (SEEN[0] + 0.004, SEEN[1] - 0.004)
    assert cell_of(JERSEY, *nearby) == cell_of(JERSEY, *SEEN)
    first = page(kudzu, result, "--plain", *write_sightings(kudzu))
    assert first == page(kudzu, result, "--plain", *write_sightings(kudzu, nearby))
    assert first != page(kudzu, result, "--plain")


@pytest.mark.optimised
def test_a_result_keeps_its_outlines_and_shows_its_zones(kudzu):
    codes = np.zeros((CELLS, CELLS), "u1")
    codes[10:30, 5:20], codes[10:30, 20:35] = 1, 2
    west, _, _, north = JERSEY["bounds"]
    kudzu.raster("codes.tif", codes, cell=10_000, origin=(west, north))
    result = run(
        kudzu,
        layers={"codes": {"file": "codes.tif", "names": ((1, "Westshire"), (2, "<Eastshire>"))}},
        zones={"shire": {"layer": "codes", "by_code": True}},
        output={"outlines": [write_outline(kudzu)]},
    )
    with h5py.File(result) as file:
        first = project("EPSG:4326", JERSEY["crs"], TRIANGLE[:1])[0]
        assert np.allclose([file["outline_x"][0], file["outline_y"][0]], first)
    (kudzu.folder / "park.geojson").unlink()
    drawn = overlay(kudzu, result)
    outline, zones = (lines_of(drawn, drawn["lines"][kind]) for kind in ("outline", "zone"))
    assert max(distance(outline, position(JERSEY, *corner)) for corner in TRIANGLE) < 0.05
    for on_boundary in [(5, 20), (20, 20), (35, 20), (12, 10), (28, 30)]:
        assert distance(zones, np.array(on_boundary)) < 0.31
    assert sum(np.hypot(*np.diff(line, axis=0).T).sum() for line in zones) == pytest.approx(
        120, 0.02
    )
    assert np.allclose(labels(drawn, "region")["Westshire"], (12.5, 20), atol=1)
    assert np.allclose(labels(drawn, "region")["<Eastshire>"], (27.5, 20), atol=1)

    plain = overlay(kudzu, result, "--plain")
    assert not any(plain["lines"].values())
    assert not any(size["labels"] or size["graticule"] for size in plain["sizes"])


@pytest.mark.optimised
@pytest.mark.parametrize("name", ["map.png", "map.gif"])
def test_a_picture_has_them_in_their_places(kudzu, name):
    def bright(*flags):
        kudzu("export", result, "abundance", "-o", name, "--overwrite", *flags)
        pixels = np.asarray(Image.open(kudzu.folder / name).convert("RGB"))
        side = len(pixels)
        y, x = np.nonzero(pixels[: side - 50, :side].max(axis=-1) > 130)
        return np.column_stack([x + 0.5, y + 0.5]) * CELLS / side

    def near(points, lon, lat):
        return np.hypot(*(points - position(JERSEY, lon, lat)).T).min()

    result = run(kudzu)
    assert len(bright("--plain")) == 0
    dot = bright("--plain", *write_sightings(kudzu))
    assert np.allclose(dot[:, ::-1], np.add(cell_of(JERSEY, *SEEN), 0.5), atol=0.15)
    drawn = bright("--outline", write_outline(kudzu))
    assert max(near(drawn, *corner) for corner in TRIANGLE) < 0.1
    assert near(drawn, -74.96, 38.93) < 0.3


@pytest.mark.optimised
def test_a_forecast_shows_small_chances_its_records_and_its_outlines(kudzu):
    places = np.random.default_rng(1).normal(0, 0.05, (4, 12, 2)) * np.arange(1, 5)[:, None, None]
    rows = [f"{x - 75.9},{y + 40.5},{2017 + i}" for i in range(4) for x, y in places[i]]
    (kudzu.folder / "seen.csv").write_text("\n".join(["lon,lat,year", *rows]))
    flags = "--cell-size", "10km", "--bounds=-77.5,39.3,-74.3,41.7", "--replicates", 20
    kudzu("forecast", "seen.csv", "-o", "pest.nc", *flags, "--outline", write_outline(kudzu))
    assert overlay(kudzu, "pest.nc", among="forecasts")["lines"]["outline"]

    kudzu("export", "pest.nc", "probability", "-o", "map.png")
    result = read_result(kudzu.folder / "pest.nc")
    chance, recorded = result["probability"][-1], result["first_recorded"] > 0
    pixels = np.asarray(Image.open(kudzu.folder / "map.png").convert("RGB"))
    zoom = len(pixels) // len(chance)
    cells = pixels[:, : chance.shape[1] * zoom].reshape(len(chance), zoom, -1, zoom, 3)
    colours = np.median(cells, axis=(1, 3))
    assert np.array_equal(colours[..., 2] - colours[..., 0] > 120, recorded)
    near = [np.abs(np.log(np.maximum(chance, 1e-9) / value)) < 0.4 for value in (0.01, 0.1, 0.5)]
    assert (np.diff([np.median(colours[each & ~recorded].sum(1)) for each in near]) > 30).all()


@pytest.mark.optimised
def test_without_the_basemap_there_is_a_note_and_still_a_graticule(kudzu):
    result, missing = run(kudzu), {"KUDZU_BASEMAP": str(kudzu.folder)}
    done = kudzu("export", result, "abundance", "-o", "map.png", env=missing)
    assert "note: the maps lack coasts" in done.stderr
    drawn = overlay(kudzu, result, env=missing)
    assert not drawn["lines"]["coast"]
    assert "75°W" in labels(drawn, "coordinate")


@pytest.mark.optimised
def test_files_that_cannot_be_drawn_are_refused_and_none_is_replaced(kudzu):
    def refusal(*flags, name="map.png"):
        message = kudzu.refused("export", result, "abundance", "-o", name, *flags)
        assert not (kudzu.folder / name).exists()
        return message

    result = run(kudzu)
    assert "nowhere.shp" in refusal("--outline", "nowhere.shp")
    assert "--sightings" in refusal("--outline", write_outline(kudzu, "Point", SEEN))
    assert "needs a .png or .gif" in refusal("--plain", name="map.tif")
    assert "--until needs --sightings" in refusal("--until", "2020")
    assert "no sighting to show" in refusal(*write_sightings(kudzu), "--until", "2019")
    far = write_outline(kudzu, "LineString", [(-100, 40), (-101, 41)])
    done = kudzu("export", result, "abundance", "-o", "map.png", "--outline", far)
    assert "no line on the map" in done.stderr
    kudzu.refused("report", result, "--outline", far, "-o", far, "--overwrite")
    assert "LineString" in (kudzu.folder / far).read_text()
