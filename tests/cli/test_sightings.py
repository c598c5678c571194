"""Runs that start from real downloads, checked against Python's csv module and PROJ."""

import csv
from collections import Counter

import h5py
import numpy as np
import pytest
from osgeo import osr

CELL = 10_000
CAPACITY = 100_000  # below the 4,000,000 raccoons of one row


def start_from(kudzu, crs, bounds, **entry):
    """The cells of step 0 with their counts, and the notes."""
    path = kudzu.scenario(
        {
            "grid": {"crs": crs, "cell_size": CELL, "bounds": bounds},
            "time": {"steps": 1},
            "population": {"capacity": CAPACITY},
            "introductions": (entry,),
        }
    )
    notes = kudzu("run", path, "-o", "result.h5").stderr
    with h5py.File(kudzu.folder / "result.h5") as result:
        start = result["abundance"][0]
    return {tuple(cell): start[tuple(cell)] for cell in np.argwhere(start)}, notes


def rows_of(path, **dialect):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def cells_of(rows, lon, lat, crs, bounds):
    """Each row's cell, or None off the map."""
    degrees, target = osr.SpatialReference(), osr.SpatialReference()
    degrees.SetFromUserInput("OGC:CRS84")
    target.SetFromUserInput(crs)
    target.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    transform = osr.CoordinateTransformation(degrees, target)
    west, south, east, north = bounds
    points = transform.TransformPoints([(float(row[lon]), float(row[lat])) for row in rows])
    return [
        ((north - y) // CELL, (x - west) // CELL) if west < x < east and south < y < north else None
        for x, y, _ in points
    ]


def test_gbif_counts_are_summed_up_to_a_date(kudzu, shared_data):
    path = shared_data / "forms" / "gbif_raccoon_belgium.txt"
    place = "EPSG:3035", [3_700_000, 2_900_000, 4_100_000, 3_200_000]
    cells, notes = start_from(kudzu, *place, records=path, species="Procyon lotor", until=2020)
    rows = rows_of(path, delimiter="\t", quoting=csv.QUOTE_NONE)
    early = [row for row in rows if "" < row["eventDate"] < "2021"]
    sums = Counter()
    for row, cell in zip(
        early, cells_of(early, "decimalLongitude", "decimalLatitude", *place), strict=True
    ):
        sums[cell] += int(row["individualCount"] or 0)
    assert cells == {cell: np.clip(count, 1, CAPACITY) for cell, count in sums.items()}
    assert f"{len(early)} of {len(rows)} records used" in notes


def test_inaturalist_is_filtered_by_column(kudzu, shared_data):
    path = shared_data / "forms" / "inaturalist_export.csv"
    place = "EPSG:5070", [-2_400_000, 1_000_000, -1_600_000, 2_400_000]
    exact = {"coordinates_obscured": False}
    cells, _ = start_from(kudzu, *place, records=path, species="Copestylum lentum", filter=exact)
    flies = [
        row
        for row in rows_of(path)
        if row["taxon_species_name"] == "Copestylum lentum"
        and row["coordinates_obscured"] == "false"
    ]
    expected = set(cells_of(flies, "longitude", "latitude", *place)) - {None}
    assert expected
    assert cells == dict.fromkeys(expected, 1)


@pytest.mark.parametrize("column", ["lyde_present", "lyde_established"])
def test_lanternfly_surveys_keep_their_absences(kudzu, shared_data, column):
    path = shared_data / "lanternfly" / "lyde_10k.csv"
    place = "EPSG:5070", [1_000_000, 1_500_000, 2_200_000, 2_700_000]
    named = {"present": column} if column == "lyde_established" else {}
    cells, notes = start_from(kudzu, *place, records=path, until=2018, year_starts=5, columns=named)
    found = [row for row in rows_of(path) if row[column] == "TRUE" and row["bio_year"] <= "2018"]
    assert set(cells) == set(cells_of(found, "longitude", "latitude", *place)) - {None}
    assert f"`{column}` (present or absent)" in notes
