"""`kudzu check`, `info` and `bench`, and the help."""

import math
import re
import shlex

import h5py
import numpy as np
import pytest

from support.driver import ROOT, read_result
from support.outbreaks import outbreak

SMALL = ["--set", "grid.rows=40", "--set", "grid.cols=64"]


def test_every_listed_command_has_help(kudzu):
    commands = re.findall(r"^  (\w+) ", kudzu("--help").stdout, re.MULTILINE)
    assert {"run", "check", "info", "bench"} <= set(commands)
    for command in commands:
        assert kudzu(command, "--help").stdout.startswith(f"usage: kudzu {command} ")
    assert "usage" in kudzu.refused()
    assert "not a command" in kudzu.refused("rnu")
    assert "usage: kudzu run SCENARIO" in kudzu.refused("run")
    assert "no flag --seed" in kudzu.refused("info", "result.h5", "--seed", 1)


def test_check_reports_layers_kernels_and_memory_and_writes_nothing(kudzu):
    hosts = np.full((12, 17), 9)
    hosts[0, :3] = [-1, 2, 31]
    kudzu.raster("hosts.tif", hosts, nodata=-1)
    layers = {"hosts": {"file": "hosts.tif"}}
    population = {"capacity": "hosts", "fecundity": 1}
    path = kudzu.scenario(outbreak(grid=None, layers=layers, population=population))
    found = kudzu.json("check", path, "--backend", "cpu")
    assert (found["grid"]["rows"], found["grid"]["cols"], found["inside_cells"]) == (12, 17, 203)
    assert found["layers"] == {"hosts": {"min": 2, "max": 31}}
    (kernel,) = found["kernels"]
    assert kernel["median"] == pytest.approx(80 * math.log(2))
    assert kernel["percentile_99"] == pytest.approx(80 * math.log(100))
    angles = (np.arange(1000) + 0.5) / 1000 * math.pi / 4
    assert kernel["leaving"] == pytest.approx(np.exp(-50 / np.cos(angles) / 80).mean(), rel=1e-3)
    assert found["memory"]["host_bytes"] > 5 * hosts.size
    assert found["memory"]["device_bytes"] == 0
    assert re.search(r"dispersal\.\[0\] +100% +55\.45\d m +368\.41 m", kudzu("check", path).stdout)
    assert not (kudzu.folder / "output").exists()


def test_check_counts_the_memory_that_attracted_movers_take(kudzu):
    def needed(**entry):
        movement = ({"kernel": "uniform", "share": 0.5} | entry,)
        settings = {
            "grid": {"rows": 512, "cols": 512, "cell_size": 100},
            "time": {"steps": 1},
            "layers": {"people": {"noise": {"seed": 1}}},
            "population": {"capacity": 5, "movement": movement},
            "introductions": ({"layer": "people"},),
        }
        found = kudzu.json("check", kudzu.scenario(settings), "--backend", "cpu")
        return found["memory"]["host_bytes"]

    # A float for each cell, and a double for each square of 2, 4, 8 ... cells a side, and for
    # those in the margins of their maps.
    sides = [512 >> level for level in range(1, 10)]
    expected = 512**2 * 4 + sum(8 * (side + 5) * (side + 11) for side in sides)
    assert needed(attraction="people") - needed() == pytest.approx(expected, rel=1e-3)


def test_check_refuses_a_grid_that_cannot_fit(kudzu):
    huge = {"rows": 1_000_000, "cols": 1_000_000, "cell_size": 1}
    assert "1000000 x 1000000" in kudzu.refused("check", kudzu.scenario(outbreak(grid=huge)))


def test_info_agrees_with_the_file(kudzu):
    path = kudzu.run(outbreak(replicates=5, seed=12, output={"every": 4}))
    result, info = read_result(path), kudzu.json("info", path)
    assert (info["name"], info["seed"], info["steps"], info["replicates"]) == ("small", 12, 6, 5)
    assert info["snapshot_steps"] == [0, 4, 6]
    assert info["maps"][:3] == ["abundance", "arrival", "probability"]
    assert not info["stopped_early"]
    for name in ["total", "occupied"]:
        first, last = result[name][:, 0], result[name][:, -1]
        assert info[name] == pytest.approx(
            {"first": first[0], "last": last.mean(), "last_min": last.min(), "last_max": last.max()}
        )
    text = kudzu("info", "result.h5").stdout
    assert 'NETCDF:"result.h5":abundance' in text
    assert f"{result['occupied'][:, -1].mean() / 100:.2f} km2" in text


def test_info_names_what_is_wrong_with_a_file(kudzu):
    path = kudzu.run(outbreak())
    whole = path.read_bytes()
    assert "No such file" in kudzu.refused("info", "absent.h5")
    assert "not an HDF5 file" in kudzu.refused("info", "scenario.cfg")
    for length in [20, len(whole) // 2, len(whole) - 1]:
        path.write_bytes(whole[:length])
        assert re.fullmatch(r"error: .* is truncated .*\n", kudzu.refused("info", path))

    with h5py.File(path, "w") as foreign:
        foreign["abundance"] = np.zeros((2, 3, 4))
    assert "not a kudzu result" in kudzu.refused("info", path)

    path.write_bytes(whole)
    with h5py.File(path, "r+") as edited:
        edited["total"].resize((1, 3))
    assert '"total" is missing or unreadable' in kudzu.refused("info", path)
    with h5py.File(path, "r+") as edited:
        edited.attrs["kudzu_format"] = 2
    assert "newer kudzu" in kudzu.refused("info", path)


@pytest.mark.optimised
def test_bench_runs_the_quick_cases_and_its_figures_agree(kudzu):
    bench = kudzu.json("bench", *SMALL, "--replicates", 3)
    cases = {case["name"]: case for case in bench["cases"]}
    assert " ".join(cases) == (
        "abundance occupancy xorwow window-9 window-33 window-255 managed fat-tail staged "
        "competing movers barrier fractional gravity weather crowded scattered outbreak ensemble"
    )
    for case in cases.values():
        assert case["cell_updates_per_second"] == pytest.approx(40 * 64e3 / case["ms_per_step"])
        ratio = case["ms_per_step"] / cases["abundance"]["ms_per_step"]
        assert case["times_abundance"] == pytest.approx(ratio)
    plain = cases["occupancy"]
    floor = 6 * plain["cell_updates_per_second"]
    assert plain["copy_share"] == pytest.approx(floor / bench["copy_bytes_per_second"])
    assert cases["xorwow"]["bytes_per_cell"] >= plain["bytes_per_cell"] + 24
    assert cases["ensemble"]["ms_total"] == pytest.approx(45 * cases["ensemble"]["ms_per_step"])


def test_bench_runs_slow_cases_by_name_and_leaves_no_file(kudzu):
    steps = ["--set", "time.steps=4"]
    done = kudzu("bench", "wide", "forecast", *SMALL, *steps, env={"TMPDIR": str(kudzu.folder)})
    assert re.findall(r"^(\w+) +40 x 64", done.stdout, re.MULTILINE) == ["wide", "forecast"]
    assert not list(kudzu.folder.iterdir())
    assert "abundance occupancy xorwow window managed" in kudzu.refused("bench", "ocupancy")


@pytest.mark.optimised
def test_bench_runs_every_case_that_the_manual_adds_a_rule_to(kudzu):
    page = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    table = page.split("| case | adds |")[1].split("\n\n")[0]
    names = re.findall(r"`([\w-]+)`", " ".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE)))
    listed = kudzu.refused("bench", "absent").split(" forecast ")[1].split()
    assert sorted(names) == sorted(listed)
    cases = kudzu.json("bench", *names, *SMALL)["cases"]
    assert [case["name"] for case in cases] == listed


def test_bench_times_a_scenario_of_the_user_beside_the_cases(kudzu):
    own = {"time": {"steps": 7}, "introductions": ({"fraction": 0.5},)}
    kudzu.scenario(own | {"grid": {"cell_size": 50}}, "mine.cfg")
    plain, mine = kudzu.json("bench", "mine.cfg", "abundance", *SMALL)["cases"]
    assert (plain["name"], mine["name"], mine["steps"]) == ("abundance", "mine.cfg", 7)
    assert mine["times_abundance"] == pytest.approx(mine["ms_per_step"] / plain["ms_per_step"])
    assert "absent.cfg" in kudzu.refused("bench", "absent.cfg")
    assert not kudzu("bench", "abundance", "absent.cfg", *SMALL, status=2).stdout
    kudzu.scenario(own | {"grid": {"cell_size": 50}}, "a-longer-name-than-any-case.cfg")
    done = kudzu("bench", "a-longer-name-than-any-case.cfg", "abundance", *SMALL, "--replicates", 2)
    assert len({len(line) for line in done.stdout.splitlines()[2:]}) == 1
    assert "--replicates acts only on" in done.stderr


@pytest.mark.optimised
def test_the_lines_in_the_manual_work(kudzu):
    (kudzu.folder / "configs").symlink_to(ROOT / "configs")
    page = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    lines = re.findall(r"^kudzu (.*)", page, re.MULTILINE)
    assert len(lines) >= 4
    for line in lines:
        done = kudzu(*shlex.split(line))
        assert done.stdout or "wrote" in done.stderr
