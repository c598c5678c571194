"""A colleague's files reach no server and run no code, unless the user allows it.

Each case also runs with trust, which shows that the file would do so. The server is the test's own.
"""

import json
import shutil
import sqlite3
import subprocess
import sys

import numpy as np
import pytest
from osgeo import gdal, osr

from support.maps import geojson, load, scenario

TRUST = {"KUDZU_TRUST_FILES": "1"}
SERVER = """
import http.server
class Handler(http.server.SimpleHTTPRequestHandler):
    def setup(self):
        open("visited", "w").close()
        super().setup()
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""
DIRECT = {"no_proxy": "*", "NO_PROXY": "*"}
ALBERS = "+proj=aea +lat_0=23 +lon_0=-96 +lat_1=29.5 +lat_2=45.5 +ellps=GRS80"
HAS_ARRAY_SOURCES = int(gdal.VersionInfo()) >= 3080000
needs_array_sources = pytest.mark.skipif(not HAS_ARRAY_SOURCES, reason="needs GDAL 3.8")


@pytest.fixture
def address(kudzu):
    """A server of the test's folder, which leaves the file `visited` on any connection."""
    with subprocess.Popen(
        [sys.executable, "-c", SERVER],
        cwd=kudzu.folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        server.kill()


def mosaic(source, band="", inside=""):
    return f"""<VRTDataset rasterXSize="2" rasterYSize="2">
      <SRS>EPSG:5070</SRS><GeoTransform>0, 100, 0, 200, 0, -100</GeoTransform>
      <VRTRasterBand dataType="Float32" band="1" {band}>{inside}
        <SimpleSource><SourceFilename>{source}</SourceFilename></SimpleSource>
      </VRTRasterBand></VRTDataset>"""


def array_mosaic(source):
    return f"""<VRTDataset rasterXSize="2" rasterYSize="2">
      <SRS>EPSG:5070</SRS><GeoTransform>0, 100, 0, 200, 0, -100</GeoTransform>
      <VRTRasterBand dataType="Float32" band="1"><ArraySource><SingleSourceArray>
        <SourceFilename>{source}</SourceFilename><SourceArray>/Band1</SourceArray>
      </SingleSourceArray></ArraySource></VRTRasterBand></VRTDataset>"""


def overview(name):
    return f"""<PAMDataset><Metadata domain="OVERVIEWS">
      <MDI key="OVERVIEW_FILE">{name}</MDI></Metadata></PAMDataset>"""


def linked_crs(address):
    crs = {"type": "link", "properties": {"href": f"{address}/crs", "type": "proj4"}}
    return json.dumps({"type": "Point", "coordinates": [50, 50], "crs": crs})


def cases(address):
    """The layer's file, the files to write, and the exit status without trust."""
    remote = f"/vsicurl/{address}/grid.tif"
    return {
        "path": (remote, {}, 2),
        "mosaic": ("a.vrt", {"a.vrt": mosaic(remote)}, 2),
        "mosaic of a URL": ("a.vrt", {"a.vrt": mosaic(f"{address}/grid.tif")}, 2),
        "mosaic of netCDF": ("a.vrt", {"a.vrt": mosaic(f'NETCDF:"{address}/a.nc":a')}, 2),
        "side file": ("grid.tif", {"grid.tif.aux.xml": overview(f"/vsicurl?url={address}/b")}, 0),
        "linked CRS": ("a.json", {"a.json": linked_crs(address)}, None),
    }


def connects_only_with_trust(kudzu, layer, status, env=None):
    """Gives what is said without it."""
    path = kudzu.scenario(scenario({"grid": {"file": "grid.tif"}, "a": layer}))
    env = DIRECT | (env or {})
    done = kudzu("check", path, status=None, env=env)
    assert not (kudzu.folder / "visited").exists()
    assert status in (None, done.returncode), done.stderr
    kudzu("check", path, status=None, env=env | TRUST)
    assert (kudzu.folder / "visited").exists()
    return done.stderr


@pytest.mark.parametrize("case", cases(""))
def test_no_connection_without_trust(kudzu, address, case):
    file, texts, status = cases(address)[case]
    kudzu.raster("grid.tif", np.ones((2, 2)))
    for name, text in texts.items():
        (kudzu.folder / name).write_text(text)
    message = connects_only_with_trust(kudzu, {"file": file}, status)
    assert status != 2 or "KUDZU_TRUST_FILES=1" in message


@needs_array_sources
@pytest.mark.parametrize("case", ["prefix", "bytes", "folder", "within", "side file"])
def test_an_array_source_is_never_fetched(kudzu, address, case):
    kudzu.raster("grid.tif", np.ones((2, 2)))
    # The netCDF library takes a name for an address even where a file has that name.
    (kudzu.folder / address).mkdir(parents=True)
    gdal.Translate(str(kudzu.folder / "a.nc"), str(kudzu.folder / "grid.tif"))
    shutil.copy(kudzu.folder / "a.nc", kudzu.folder / address)
    remote = array_mosaic(f'NETCDF:"{address}/a.nc"')
    name, text = {
        "prefix": ("a.vrt", remote),
        "bytes": ("a.vrt", array_mosaic(f'netcdf:"{address}/a.nc#mode=bytes"')),
        "folder": ("a.vrt", array_mosaic(f"{address}/a.nc")),
        "within": ("a.vrt", mosaic(f"<![CDATA[{remote}]]>")),
        "side file": ("grid.tif.ovr", remote),
    }[case]
    (kudzu.folder / name).write_text(text)
    file = name.removesuffix(".ovr")
    connects_only_with_trust(kudzu, {"file": file}, 2 if file == name else 0)


def test_a_local_array_source_is_read_or_else_refused(kudzu):
    values = np.array([[1.0, 2], [3, 4]])
    source = str(kudzu.raster("grid.tif", values))
    gdal.Translate(str(kudzu.folder / "a.nc"), source, creationOptions=["WRITE_BOTTOMUP=NO"])
    (kudzu.folder / "a.vrt").write_text(array_mosaic("a.nc"))
    layers = {"a": {"file": "a.vrt"}}
    if HAS_ARRAY_SOURCES:
        np.testing.assert_array_equal(load(kudzu, layers)[0]["layer_a"], values)
    else:
        assert "needs GDAL 3.8" in kudzu.refused("check", kudzu.scenario(scenario(layers)))


@pytest.mark.parametrize("setting", ["PROJ_NETWORK", "proj.ini"])
def test_a_datum_grid_is_never_fetched(kudzu, address, setting):
    """The map is large enough to be warped on several threads."""
    kudzu.raster("grid.tif", np.ones((700, 700), np.uint8), cell=1)
    kudzu.raster("a.tif", np.ones((900, 900), np.uint8), cell=1, origin=(-100, 800), crs=None)
    env = {"PROJ_USER_WRITABLE_DIRECTORY": ".", "PROJ_NETWORK_ENDPOINT": address}
    env["OMP_NUM_THREADS"] = "4"
    if setting == "PROJ_NETWORK":
        env[setting] = "ON"
    else:
        (kudzu.folder / "proj.ini").write_text("[general]\nnetwork = on\n")
        folders = [str(kudzu.folder), *osr.GetPROJSearchPaths()]
        env["PROJ_DATA"] = env["PROJ_LIB"] = ":".join(folders)
    layer = {"file": "a.tif", "crs": f"{ALBERS} +nadgrids={address}/shift.tif"}
    connects_only_with_trust(kudzu, layer, 2, env)


def test_a_view_in_a_geopackage_fetches_nothing(kudzu, address):
    kudzu.raster("grid.tif", np.ones((2, 2)))
    gdal.VectorTranslate(str(kudzu.folder / "a.gpkg"), geojson("Point", [50, 50]), layerName="p")
    shift = f"'+proj=longlat +ellps=GRS80 +nadgrids={address}/shift.tif +type=crs'"
    database = sqlite3.connect(kudzu.folder / "a.gpkg")
    database.executescript(f"""
        CREATE VIEW v AS SELECT fid, geom FROM p WHERE ST_Transform(
          MakePoint(1, 1, 4326), 4326, NULL, {shift},
          '+proj=longlat +datum=WGS84 +type=crs') IS NULL;
        UPDATE gpkg_contents SET table_name = 'v';
        UPDATE gpkg_geometry_columns SET table_name = 'v';""")
    database.close()
    env = {"PROJ_NETWORK": "ON", "PROJ_USER_WRITABLE_DIRECTORY": "."}
    layers = {"grid": {"file": "grid.tif"}, "a": {"file": "a.gpkg", "variable": "v"}}
    env |= DIRECT | {"PROJ_NETWORK_ENDPOINT": address}
    kudzu("check", kudzu.scenario(scenario(layers)), status=2, env=env)
    assert not (kudzu.folder / "visited").exists()


def test_a_crs_is_never_fetched(kudzu, address):
    grid = {"crs": f"{address}/crs", "cell_size": 100, "bounds": [0, 0, 100, 100]}
    done = kudzu("check", kudzu.scenario(scenario(None, grid=grid)), status=2, env=DIRECT)
    assert "not a known CRS" in done.stderr
    assert not (kudzu.folder / "visited").exists()


def test_python_in_a_mosaic_does_not_run(kudzu):
    kudzu.raster("grid.tif", np.ones((2, 2)))
    code = """<PixelFunctionLanguage>Python</PixelFunctionLanguage>
      <PixelFunctionType>mark</PixelFunctionType>
      <PixelFunctionCode>def mark(*args, **keys): open("ran", "w").close()</PixelFunctionCode>"""
    (kudzu.folder / "a.vrt").write_text(mosaic("grid.tif", 'subClass="VRTDerivedRasterBand"', code))
    path = kudzu.scenario(scenario({"a": {"file": "a.vrt"}}))
    done = kudzu("check", path, status=2, env={"GDAL_VRT_ENABLE_PYTHON": "YES"})
    assert "disabled" in done.stderr
    assert not (kudzu.folder / "ran").exists()
