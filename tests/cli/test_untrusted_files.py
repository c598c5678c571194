"""A colleague's files reach no server and run no code, unless the user allows it.

Each case also runs with trust, which shows that the file would do so. The server is the test's own.
"""

import json
import subprocess
import sys

import numpy as np
import pytest

from support.maps import scenario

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


@pytest.mark.parametrize("case", cases(""))
def test_no_connection_without_trust(kudzu, address, case):
    file, texts, status = cases(address)[case]
    kudzu.raster("grid.tif", np.ones((2, 2)))
    for name, text in texts.items():
        (kudzu.folder / name).write_text(text)
    path = kudzu.scenario(scenario({"grid": {"file": "grid.tif"}, "a": {"file": file}}))
    done = kudzu("check", path, status=status, env=DIRECT)
    assert not (kudzu.folder / "visited").exists()
    assert status != 2 or "KUDZU_TRUST_FILES=1" in done.stderr
    kudzu("check", path, status=None, env=DIRECT | TRUST)
    assert (kudzu.folder / "visited").exists()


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
