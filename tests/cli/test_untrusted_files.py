"""A colleague's files reach no server and run no code, unless the user allows it.

Each case also runs with trust, which shows that the file would do so. The server is the test's own.
Each runs in the command, and in a Python program that uses GDAL itself.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from xml.sax.saxutils import escape

import h5py
import numpy as np
import pytest
from osgeo import gdal, osr

from support.driver import BINARY, Kudzu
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
HOST = """
import ctypes, sys
from osgeo import gdal
drivers = gdal.GetDriverCount()
own = gdal.GetDriverByName("MEM").Create("", 1, 1)
library = ctypes.CDLL(sys.argv[1])
library.kudzu_new.restype = ctypes.c_void_p
library.kudzu_message.restype = ctypes.c_char_p
run = ctypes.c_void_p(library.kudzu_new())
library.kudzu_choose_backend(run, b"cpu", 0, 0)
status = library.kudzu_execute(run, b"check", (ctypes.c_char_p * 1)(sys.argv[2].encode()), 1, None)
sys.stderr.write(library.kudzu_message(run).decode())
assert gdal.GetDriverCount() == drivers and own.ReadRaster() == bytes(1)
sys.exit(status)
"""
DIRECT = {"no_proxy": "*", "NO_PROXY": "*"}
ALBERS = "+proj=aea +lat_0=23 +lon_0=-96 +lat_1=29.5 +lat_2=45.5 +ellps=GRS80"
HAS_ARRAY_SOURCES = int(gdal.VersionInfo()) >= 3080000
needs_array_sources = pytest.mark.skipif(not HAS_ARRAY_SOURCES, reason="needs GDAL 3.8")


class Host(Kudzu):
    """Does what `kudzu check` does, through the shared library, beside GDAL's own bindings."""

    def __call__(self, command, path, status=0, env=None):
        assert command == "check"
        done = subprocess.run(
            [sys.executable, "-c", HOST, BINARY.parent / "libkudzu.so", path],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode in ((0, 2) if status is None else (status,)), done.stderr
        return done


@pytest.fixture(params=[Kudzu, pytest.param(Host, marks=pytest.mark.optimised)])
def kudzu(request, tmp_path):
    return request.param(tmp_path)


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


def warped(source, transformer=""):
    place = "0, 100, 0, 200, 0, -100"
    return f"""<VRTDataset rasterXSize="2" rasterYSize="2" subClass="VRTWarpedDataset">
      <SRS>EPSG:5070</SRS><GeoTransform>{place}</GeoTransform>
      <VRTRasterBand dataType="Float32" band="1" subClass="VRTWarpedRasterBand"/>
      <GDALWarpOptions><SourceDataset relativeToVRT="1">{source}</SourceDataset>
        <Transformer><GenImgProjTransformer><SrcGeoTransform>{place}</SrcGeoTransform>
          <DstGeoTransform>{place}</DstGeoTransform>{transformer}
        </GenImgProjTransformer></Transformer>
        <BandList><BandMapping src="1" dst="1"/></BandList></GDALWarpOptions></VRTDataset>"""


def reprojection(crs):
    return f"""<ReprojectTransformer><ReprojectionTransformer><SourceSRS>{crs}</SourceSRS>
      <TargetSRS>EPSG:5070</TargetSRS></ReprojectionTransformer></ReprojectTransformer>"""


def tile_service(address):
    return f"""<GDAL_WMS><Service name="TMS"><ServerUrl>{address}/${{z}}.png</ServerUrl></Service>
      <DataWindow><UpperLeftX>0</UpperLeftX><UpperLeftY>200</UpperLeftY><TileLevel>0</TileLevel>
        <LowerRightX>200</LowerRightX><LowerRightY>0</LowerRightY></DataWindow>
      <Projection>EPSG:5070</Projection><BandsCount>1</BandsCount></GDAL_WMS>"""


def remote_features(address):
    return f"""<OGRVRTDataSource><OGRVRTLayer name="a">
      <SrcDataSource>{stream(address)}</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"""


def stream(address):
    """Unlike /vsicurl/, it obeys none of the options that an older GDAL has for one thread."""
    return f"/vsicurl_streaming/{address}/remote.tif"


def cases(address):
    """The layer's file, the files to write, and the exit status without trust."""
    remote = stream(address)
    outer = mosaic(remote)
    mask = f"""<MaskBand><VRTRasterBand dataType="Byte"><SimpleSource>
      <SourceFilename>{remote}</SourceFilename></SimpleSource></VRTRasterBand></MaskBand>"""
    raw = f"<SourceFilename>{remote}</SourceFilename>"
    sharpened = f"""<VRTDataset subClass="VRTPansharpenedDataset"><PansharpeningOptions>
      <PanchroBand>{raw}</PanchroBand></PansharpeningOptions></VRTDataset>"""
    root = f'<OpenOptions><OOI key="ROOT_PATH">/vsicurl_streaming/{address}</OOI></OpenOptions>'
    mosaics = {
        "/vsicurl/": mosaic(f"/vsicurl/{address}/remote.tif"),
        "a stream": outer,
        "a URL": mosaic(f"{address}/grid.tif"),
        "netCDF": mosaic(f'NETCDF:"{address}/a.nc":a'),
        "a remote archive": mosaic(f"/vsizip/{{/vsicurl/{address}/a.zip}}/a.tif"),
        "vrt://": mosaic(f"vrt://{remote}"),
        "a VRT's text": mosaic(escape(outer.replace("/vsi", "&#47;vsi"))),
        "an attribute": outer.replace(f">{raw}", "").replace(
            "<SimpleSource</", f'<SimpleSource sourcefilename="{remote}"></'
        ),
        "a mask": mosaic("grid.tif", inside=mask),
        "bare numbers": mosaic("grid.tif", 'subClass="VRTRawRasterBand"', raw),
        "a warped map": warped(remote),
        "a CRS in a file": warped("grid.tif", reprojection(remote)),
        "a sharpened map": sharpened,
    }
    within = {"a.vrt": mosaic("b")}
    envi = "ENVI\nsamples = 2\nlines = 2\nbands = 1\ndata type = 1\n"
    moved = {
        "a.vrt": mosaic("b").replace("</SimpleSource>", root + "</SimpleSource>"),
        "b": mosaic("grid.tif").replace("<SourceFilename", '<SourceFilename relativeToVRT="1"'),
    }
    return {
        f"mosaic of {name}": ("a.vrt", {"a.vrt": text}, 2) for name, text in mosaics.items()
    } | {
        "path": (f"/vsicurl/{address}/grid.tif", {}, 2),
        "nested mosaic": ("a.vrt", within | {"b": mosaic("c"), "c": outer}, 2),
        "nested mosaic with another root": ("a.vrt", moved, 2),
        "tile service": ("b", {"b": tile_service(address)}, 2),
        "mosaic of a tile service": ("a.vrt", within | {"b": tile_service(address)}, 2),
        "a tile service that is ENVI too": (
            "a.vrt",
            within | {"b": tile_service(address), "b.hdr": envi},
            2,
        ),
        "virtual features": ("a.geojson", {"a.geojson": remote_features(address)}, 2),
        "side file": ("grid.tif", {"grid.tif.aux.xml": overview(f"/vsicurl?url={address}/b")}, 2),
        "side file of overviews": ("grid.tif", {"grid.tif.ovr": warped(remote)}, 2),
        "side file of a mask": ("grid.tif", {"GRID.tif.Msk": warped(remote)}, 2),
        "linked CRS": ("a.json", {"a.json": linked_crs(address)}, None),
    }


def connects_only_with_trust(kudzu, layer, status, env=None, **settings):
    """Gives what is said without it."""
    path = kudzu.scenario(scenario({"grid": {"file": "grid.tif"}, "a": layer}, **settings))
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
    # From 3.12, GDAL has a limit of its own on bare numbers.
    env = {"GDAL_VRT_RAWRASTERBAND_ALLOWED_SOURCE": "ALL"}
    message = connects_only_with_trust(kudzu, {"file": file}, status, env)
    assert status != 2 or "KUDZU_TRUST_FILES=1" in message


@pytest.mark.parametrize("link", ["b", "grid.tif.ovr"])
def test_a_broken_link_is_no_address(kudzu, address, link):
    kudzu.raster("grid.tif", np.ones((2, 2)))
    (kudzu.folder / "a.vrt").write_text(mosaic("b" if link == "b" else "grid.tif"))
    (kudzu.folder / link).symlink_to(stream(address))
    connects_only_with_trust(kudzu, {"file": "a.vrt"}, 2)


@pytest.mark.parametrize("use", ["mosaic", "layer", "table"])
def test_a_file_in_an_archive_is_confined_too(kudzu, address, use):
    kudzu.raster("grid.tif", np.ones((2, 2)))
    (kudzu.folder / "a.vrt").write_text(mosaic("/vsizip/a.zip/b.vrt"))
    with zipfile.ZipFile(kudzu.folder / "a.zip", "w") as archive:
        archive.writestr("b.vrt", mosaic(stream(address)))
        archive.writestr("c.geojson", remote_features(address))
    file = {"mosaic": "a.vrt", "layer": "a.zip", "table": "grid.tif"}[use]
    records = ({"records": "a.zip"},) if use == "table" else None
    connects_only_with_trust(kudzu, {"file": file}, 2, introductions=records)


def test_hdf5_links_lead_to_local_files_alone(kudzu, address):
    values = np.array([[1.0, 2], [3, 4]])
    kudzu.raster("grid.tif", np.ones((2, 2)))

    def link(name, source):
        layout = h5py.VirtualLayout((2, 2), float)
        layout[:] = h5py.VirtualSource(source, "v", (2, 2))
        with h5py.File(kudzu.folder / name, "w") as file:
            file.create_virtual_dataset("v", layout)

    # GDAL reads a path with a single 0 by other means, as the first of a family of files.
    link("00a.h5", "b.h5")
    with h5py.File(kudzu.folder / "b.h5", "w") as file:
        file["v"] = values
    layer = {"file": "00a.h5", "variable": "v"}
    found = load(Kudzu(kudzu.folder), {"grid": "grid.tif", "a": layer})[0]
    np.testing.assert_array_equal(found["layer_a"], values)
    link("00a.h5", stream(address))
    connects_only_with_trust(kudzu, layer, 2)


def test_local_side_files_and_nested_mosaics_are_read(kudzu):
    values = np.arange(16.0).reshape(4, 4)
    tile = str(kudzu.raster("at_12:30.tif", values))
    gdal.Open(tile).BuildOverviews("NEAREST", [2])
    (kudzu.folder / "at_12:30.aux").write_text("no map")
    gdal.Warp(str(kudzu.folder / "b.vrt"), tile)
    gdal.BuildVRT(str(kudzu.folder / "a.vrt"), [str(kudzu.folder / "b.vrt")])
    np.testing.assert_array_equal(load(Kudzu(kudzu.folder), {"a": "a.vrt"})[0]["layer_a"], values)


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
    connects_only_with_trust(kudzu, {"file": file}, 2)


def test_a_local_array_source_is_read_or_else_refused(kudzu):
    values = np.array([[1.0, 2], [3, 4]])
    source = str(kudzu.raster("grid.tif", values))
    gdal.Translate(str(kudzu.folder / "a.nc"), source, creationOptions=["WRITE_BOTTOMUP=NO"])
    (kudzu.folder / "a.vrt").write_text(array_mosaic("a.nc"))
    layers = {"a": {"file": "a.vrt"}}
    if HAS_ARRAY_SOURCES:
        np.testing.assert_array_equal(load(Kudzu(kudzu.folder), layers)[0]["layer_a"], values)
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


def test_a_view_in_a_geopackage_opens_no_blob(kudzu, address):
    kudzu.raster("grid.tif", np.ones((2, 2)))
    gdal.VectorTranslate(str(kudzu.folder / "a.gpkg"), geojson("Point", [50, 50]), layerName="p")
    database = sqlite3.connect(kudzu.folder / "a.gpkg")
    database.executescript(f"""
        CREATE VIEW v AS SELECT fid, geom FROM p
          WHERE GDAL_GetBandCount(X'{warped(stream(address)).encode().hex()}') IS NULL;
        UPDATE gpkg_contents SET table_name = 'v';
        UPDATE gpkg_geometry_columns SET table_name = 'v';""")
    database.close()
    connects_only_with_trust(kudzu, {"file": "a.gpkg", "variable": "v"}, 2, {"GPKG_DEBUG": "YES"})


def test_parsing_the_crs_of_a_file_fetches_no_grid(kudzu, address):
    kudzu.raster("grid.tif", np.ones((2, 2)))
    text = mosaic("grid.tif").replace("EPSG:5070", f"+proj=hgridshift +grids={address}/shift.tif")
    (kudzu.folder / "a.vrt").write_text(text)
    env = {"PROJ_NETWORK": "ON", "PROJ_USER_WRITABLE_DIRECTORY": "."}
    connects_only_with_trust(
        kudzu, {"file": "a.vrt"}, None, env | {"PROJ_NETWORK_ENDPOINT": address}
    )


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
