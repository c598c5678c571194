"""Each format in which users keep records must start the cells that its rows name."""

import gzip
import io
import zipfile

import numpy as np
import pytest
from osgeo import gdal, ogr, osr

GRID = {"crs": "EPSG:27700", "cell_size": 1000, "bounds": [400_000, 200_000, 460_000, 260_000]}
HEADER = ("easting", "northing", "present", "count", "date", "site")
ROWS = [
    (410_500, 250_500, "yes", 3, "2019-05-01", "Liège €Süd"),
    (420_000, 240_000, "yes", 7, "2020-06-02", "Liège €Süd"),  # on the corner of a cell
    (430_500, 230_500, "no", 0, "2020-06-02", "Liège €Süd"),
    (440_500, 220_500, "yes", 2, "2021-01-01", "Liège €Süd"),
    (450_500, 210_500, "yes", 5, "2019-05-01", "Namur"),
]
CHOICE = {"until": "2020-12-31", "filter": {"site": "Liège €Süd"}}
CELLS = {(9, 10): 3, (20, 20): 7}


def text(rows=ROWS, separator=","):
    return "".join(separator.join(map(str, row)) + "\r\n" for row in [HEADER, *rows])


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def scenario(name, **keys):
    return {
        "grid": GRID,
        "time": {"steps": 0},
        "population": {"competition": "none"},
        "introductions": ({"records": name} | CHOICE | keys,),
    }


def started(kudzu, name, **keys):
    start = kudzu.simulate(scenario(name, **keys))["abundance"][0]
    return {tuple(cell): start[tuple(cell)] for cell in np.argwhere(start)}


def refusal(kudzu, name, **keys):
    return kudzu.refused("check", kudzu.scenario(scenario(name, **keys)))


def write_layers(path, driver, layers, crs="EPSG:27700", shape="POINT ({} {})"):
    """With `crs` None, the coordinates are columns."""
    source = ogr.GetDriverByName(driver).CreateDataSource(str(path))
    system = crs and osr.SpatialReference()
    if crs:
        system.SetFromUserInput(crs)
    kinds = [ogr.OFTReal, ogr.OFTReal, ogr.OFTString, ogr.OFTReal, ogr.OFTDate, ogr.OFTString]
    first = 2 if crs else 0
    for name, rows in layers.items():
        options = ["ENCODING=UTF-8"] if path.suffix == ".shp" else []
        layer = source.CreateLayer(name, system, ogr.wkbUnknown if crs else ogr.wkbNone, options)
        for heading, kind in list(zip(HEADER, kinds, strict=True))[first:]:
            layer.CreateField(ogr.FieldDefn(heading, kind))
        for row in rows:
            feature = ogr.Feature(layer.GetLayerDefn())
            for index, value in enumerate(row[first:]):
                feature.SetField(index, value)
            if crs:
                feature.SetGeometry(ogr.CreateGeometryFromWkt(shape.format(*row)))
            layer.CreateFeature(feature)


META = """<archive xmlns="http://rs.tdwg.org/dwc/text/">
<core rowType="http://rs.tdwg.org/dwc/terms/Occurrence"><files><location>occurrence.txt</location></files></core>
<extension rowType="http://rs.tdwg.org/dwc/terms/Occurrence"><files><location>verbatim.txt</location></files></extension>
</archive>"""
FILES = {
    "utf16.txt": text(separator="\t").encode("utf-16"),
    "utf16-big.csv": ("\ufeff" + text()).encode("utf-16-be"),
    "utf16-unmarked.csv": text().encode("utf-16-le"),
    "windows.csv": text(separator=";").encode("cp1252"),
    "joined.csv": text(ROWS[:1]).encode() + text(ROWS[1:]).encode("cp1252"),
    "packed.csv.gz": gzip.compress(text().encode()),
    "gbif.zip": zipped({"0012345-240506.csv": text(separator="\t")}),
    "darwin core.ZIP": zipped(
        {
            "verbatim.txt": text(ROWS[:1], "\t"),
            "occurrence.txt": text(separator="\t"),
            "rights.txt": "CC0",
            "meta.xml": META,
        }
    ),
    "inaturalist.zip": zipped(
        {
            "README.txt": "Exported at noon",
            "export/observations.csv": text().encode("cp1252"),
            "__MACOSX/export/._observations.csv": b"\0\5",
        }
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_encodings_and_archives(kudzu, name):
    (kudzu.folder / name).write_bytes(FILES[name])
    assert started(kudzu, name) == CELLS
    assert {path.name for path in kudzu.folder.iterdir()} == {name, "scenario.cfg", "result.h5"}


@pytest.mark.parametrize(
    ("name", "driver", "crs"),
    [
        ("r.xlsx", "XLSX", None),
        ("columns.gpkg", "GPKG", None),
        ("r.gpkg", "GPKG", "EPSG:27700"),
        ("r.shp", "ESRI Shapefile", "EPSG:27700"),
        ("r.geojson", "GeoJSON", "EPSG:27700"),
    ],
)
def test_sheets_and_points(kudzu, name, driver, crs):
    write_layers(kudzu.folder / name, driver, {"r": ROWS}, crs)
    assert started(kudzu, name) == CELLS
    parts = {path.name: path.read_bytes() for path in kudzu.folder.glob(name.split(".")[0] + ".*")}
    (kudzu.folder / "all.zip").write_bytes(zipped(parts))
    if driver == "XLSX" and gdal.VersionInfo().startswith("304"):
        assert "unpack the archive" in kudzu.refused("check", kudzu.scenario(scenario("all.zip")))
    else:
        assert started(kudzu, "all.zip") == CELLS


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3035"])
def test_points_are_in_their_layer_s_crs(kudzu, crs):
    systems = osr.SpatialReference(), osr.SpatialReference()
    for system, name in zip(systems, (GRID["crs"], crs), strict=True):
        system.SetFromUserInput(name)
        system.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    place = osr.CoordinateTransformation(*systems).TransformPoint(*ROWS[0][:2])[:2]
    write_layers(kudzu.folder / "r.gpkg", "GPKG", {"r": [place + ROWS[0][2:]]}, crs)
    assert started(kudzu, "r.gpkg") == {(9, 10): 3}

    kudzu("init", "--records", "r.gpkg", "--table", "r", "-o", "new.cfg")
    result = kudzu.simulate(kudzu.folder / "new.cfg", "--set", "time.steps=0")
    assert np.count_nonzero(result["abundance"][0]) == 1


def test_a_title_above_a_sheet_s_header(kudzu):
    book = ogr.GetDriverByName("XLSX").CreateDataSource(str(kudzu.folder / "r.xlsx"))
    for name, rows in {"About": [["By the county"]], "Finds": [["2021"], HEADER, *ROWS]}.items():
        sheet = book.CreateLayer(name)
        for index in range(len(HEADER)):
            sheet.CreateField(ogr.FieldDefn(f"Field{index + 1}"))
        for row in rows:
            feature = ogr.Feature(sheet.GetLayerDefn())
            for index, value in enumerate(row):
                feature.SetField(index, str(value))
            sheet.CreateFeature(feature)
    del sheet, book
    assert started(kudzu, "r.xlsx") == CELLS


@pytest.mark.parametrize(("name", "driver"), [("r.xlsx", "XLSX"), ("r.gpkg", "GPKG")])
def test_several_tables_need_a_choice(kudzu, name, driver):
    crs = GRID["crs"] if driver == "GPKG" else None
    write_layers(kudzu.folder / name, driver, {"spring": ROWS[:1], "autumn": ROWS[1:]}, crs)
    message = refusal(kudzu, name)
    assert all(word in message for word in ("`table`", '"spring"', '"autumn"'))
    assert started(kudzu, name, table="spring") == {(9, 10): 3}
    assert "did you mean `spring`" in refusal(kudzu, name, table="sprng")


def test_damaged_files_are_refused(kudzu):
    rows = [(400_500 + 7 * i, *ROWS[0][1:]) for i in range(5000)]
    long = text(rows).encode()
    archive = zipped({"r.csv": long})
    write_layers(kudzu.folder / "whole.xlsx", "XLSX", {"r": rows}, None)
    for name, data in {
        "cut.zip": archive[:-200],
        "changed.zip": archive[:4000] + bytes(50) + archive[4050:],
        "cut.csv.gz": gzip.compress(long)[:-200],
        "cut.xlsx": (kudzu.folder / "whole.xlsx").read_bytes()[:-2000],
        "cut.txt": text().encode("utf-16")[:-1],
    }.items():
        (kudzu.folder / name).write_bytes(data)
        assert " again" in refusal(kudzu, name), name


@pytest.mark.parametrize("part", ["shp", "dbf"])
def test_a_cut_shapefile_is_refused(kudzu, part):
    write_layers(kudzu.folder / "r.shp", "ESRI Shapefile", {"r": ROWS})
    path = kudzu.folder / f"r.{part}"
    path.write_bytes(path.read_bytes()[:-40])
    assert "incomplete" in refusal(kudzu, "r.shp")


def test_a_shapefile_needs_its_attributes(kudzu):
    write_layers(kudzu.folder / "r.shp", "ESRI Shapefile", {"r": ROWS})
    (kudzu.folder / "r.dbf").unlink()
    assert ".dbf" in refusal(kudzu, "r.shp")


def test_lines_are_no_records(kudzu):
    write_layers(kudzu.folder / "r.gpkg", "GPKG", {"r": ROWS}, shape="LINESTRING (0 0, {} {})")
    assert "holds no points" in refusal(kudzu, "r.gpkg")


def translate(kudzu, table, name, driver, *options):
    """Saves a table of longitude and latitude as points, as a GIS does."""
    path = kudzu.folder / "source.csv"
    path.write_text(table)
    reading = ["X_POSSIBLE_NAMES=lon", "Y_POSSIBLE_NAMES=lat", "KEEP_GEOM_COLUMNS=NO"]
    source = gdal.OpenEx(str(path), open_options=[*reading, "AUTODETECT_TYPE=YES"])
    line = ["-f", driver, "-a_srs", "EPSG:4326", *options]
    gdal.VectorTranslate(str(kudzu.folder / name), source, options=line)


@pytest.mark.parametrize(
    ("name", "driver", "options"),
    [
        ("r.kml", "KML", ()),
        ("r.kmz", "LIBKML", ()),
        ("r.gpx", "GPX", ("-dsco", "GPX_USE_EXTENSIONS=YES")),
    ],
)
def test_points_for_gps_and_globes_keep_their_attributes(kudzu, name, driver, options):
    if "KML" in driver and not gdal.GetDriverByName("LIBKML"):
        pytest.skip("needs GDAL's LIBKML")
    table = "lon,lat,status,count\n-1.8,52,present,4\n-1.7,52,absent,0\n-1.6,52,present,\n"
    translate(kudzu, table, name, driver, *options)
    cells = started(kudzu, name, until=None, filter=None)
    assert sorted(cells.values()) == [1, 4]
    assert cells == started(kudzu, "source.csv", until=None, filter=None)


def test_a_download_that_was_saved_as_a_shapefile(kudzu):
    table = (
        "gbifID,lon,lat,occurrenceStatus,individualCount,coordinateUncertaintyInMeters,basisOfRecord\n"
        "1,-1.8,52,PRESENT,4,10,HUMAN_OBSERVATION\n2,-1.7,52,ABSENT,0,10,HUMAN_OBSERVATION\n"
        "3,-1.6,52,PRESENT,2,20000,HUMAN_OBSERVATION\n4,-1.5,52,PRESENT,9,10,LIVING_SPECIMEN\n"
    )
    translate(kudzu, table, "r.shp", "ESRI Shapefile")
    cells = started(kudzu, "r.shp", until=None, filter=None)
    assert sorted(cells.values()) == [2, 4]
    assert cells == started(kudzu, "source.csv", until=None, filter=None)


def test_a_workbook_that_counts_from_1904_is_refused(kudzu):
    write_layers(kudzu.folder / "r.xlsx", "XLSX", {"r": ROWS}, None)
    with zipfile.ZipFile(kudzu.folder / "r.xlsx") as book:
        members = {name: book.read(name) for name in book.namelist()}
    members["xl/workbook.xml"] = members["xl/workbook.xml"].replace(
        b"<sheets>", b'<workbookPr date1904="1"/><sheets>'
    )
    (kudzu.folder / "r.xlsx").write_bytes(zipped(members))
    assert "1904" in refusal(kudzu, "r.xlsx")
