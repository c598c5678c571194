"""Vector files open as they are downloaded: KML, KMZ and zipped shapefiles."""

import json
import zipfile

import numpy as np
import pytest
from osgeo import gdal

from support.maps import assert_same, geojson, load, scenario

GRID = {"crs": "EPSG:5070", "cell_size": 100, "bounds": [0, 2000000, 300, 2000100]}


def write_points(kudzu, name, values=(5, 7), **options):
    """A point in the first cell and one in the last, in degrees."""
    features = [
        {
            "type": "Feature",
            "properties": {"n": value},
            "geometry": {"type": "Point", "coordinates": [x, 2000050]},
        }
        for x, value in zip((50, 250), values, strict=True)
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features})
    path = kudzu.folder / name
    gdal.VectorTranslate(str(path), text, srcSRS=GRID["crs"], dstSRS="EPSG:4326", **options)
    return path


def pack(kudzu, name, folder, pattern):
    with zipfile.ZipFile(kudzu.folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._a.shp", "not a shapefile")
        for path in kudzu.folder.glob(pattern):
            archive.write(path, folder + path.name)
            path.unlink()


@pytest.mark.parametrize(("folder", "name"), [("", "a.shp"), ("x/y/", "a.shp"), ("", "a.gpkg")])
def test_a_zipped_file_is_read(kudzu, folder, name):
    write_points(kudzu, name)
    pack(kudzu, "download.zip", folder, "a.*")
    result, _ = load(kudzu, {"a": {"file": "download.zip", "attribute": "n"}}, grid=GRID)
    assert_same(result["layer_a"], [[5, 0, 7]])


@pytest.mark.parametrize("name", ["a.kml", "a.kmz"])
def test_kml_has_its_attributes(kudzu, name):
    write_points(kudzu, name, format="LIBKML")
    result, _ = load(kudzu, {"a": {"file": name, "attribute": "n"}}, grid=GRID)
    assert_same(result["layer_a"], [[5, 0, 7]])


def write_placemarks(kudzu, head, *data):
    marks = "".join(
        f"<Placemark><ExtendedData>{each}</ExtendedData>"
        f"<Point><coordinates>{-96 + 0.002 * i},40</coordinates></Point></Placemark>"
        for i, each in enumerate(data)
    )
    text = f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{head}{marks}</Document></kml>'
    (kudzu.folder / "a.kml").write_text('<?xml version="1.0" encoding="UTF-8"?>\n' + text)
    return {"a": {"file": "a.kml", "attribute": "n"}}


def test_kml_without_a_schema_has_its_attributes(kudzu):
    layers = write_placemarks(
        kudzu, "", *(f'<Data name="n"><value>{n}</value></Data>' for n in (5, 7))
    )
    result, _ = load(kudzu, layers, grid={"cell_size": 100})
    assert_same(result["layer_a"], [[5, 7]])


@pytest.mark.parametrize(("text", "cause"), [("", "has no value"), ("many", "not a number")])
def test_a_bad_number_in_kml_never_becomes_0(kudzu, text, cause):
    schema = '<Schema name="s" id="s"><SimpleField name="n" type="int"/></Schema>'
    data = '<SchemaData schemaUrl="#s"><SimpleData name="n">{}</SimpleData></SchemaData>'
    layers = write_placemarks(kudzu, schema, data.format(5), data.format(text))
    path = kudzu.scenario(scenario(layers, grid={"cell_size": 100}))
    assert cause in kudzu.refused("check", path)


def test_shapefiles_in_one_archive_are_its_layers(kudzu):
    write_points(kudzu, "old.shp")
    write_points(kudzu, "new.shp", (1, 2))
    pack(kudzu, "both.zip", "maps/", "???.*")
    layer = {"file": "both.zip", "attribute": "n"}
    message = kudzu.refused("check", kudzu.scenario(scenario({"a": layer}, grid=GRID)))
    assert "set variable" in message
    result, _ = load(kudzu, {"a": layer | {"variable": "new"}}, grid=GRID)
    assert_same(result["layer_a"], [[1, 0, 2]])


def test_shapes_on_both_sides_of_the_180th_meridian_give_a_small_grid(kudzu):
    shape = json.loads(geojson("MultiPoint", [[179.9, -16.8], [-179.9, -16.7]]))
    del shape["crs"]
    (kudzu.folder / "fiji.json").write_text(json.dumps(shape))
    result, _ = load(kudzu, {"a": "fiji.json"}, grid={"cell_size": 1000})
    assert result["layer_a"].shape == (12, 22)
    assert np.argwhere(result["layer_a"]).tolist() == [[0, 21], [11, 0]]
