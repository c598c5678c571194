"""The real window under Xvfb: keys and the mouse go in, and pixels are checked against results."""

import signal
import time

import numpy as np
import pytest
from PIL import Image

from support.desktop import Desktop, Window
from support.driver import ROOT, Kudzu, read_result
from support.manual import blocks, run_block

# The map fills 960 x 700 pixels below the tabs, so a cell is 10 pixels wide.
ROWS, COLS, CELL, TOP = 70, 96, 10, 40
MAP = np.s_[TOP : TOP + ROWS * CELL, : COLS * CELL]
PLOTS = np.s_[300:, 962:]
TIMELINE_START, TIMELINE_LENGTH, TIMELINE_Y = 64, 872, 760
STEPS = 12
START = (30, 40)

SCENARIO = {
    "name": "weed",
    "grid": {"rows": ROWS, "cols": COLS, "cell_size": 100},
    "time": {"steps": STEPS},
    "layers": {"hosts": {"noise": {"seed": 2, "patch": 1500}, "curve": ((0, 5), (1, 40))}},
    "population": {"capacity": "hosts", "fecundity": 2},
    "dispersal": ({"kernel": "exponential", "scale": 150},),
    "introductions": ({"row": START[0], "col": START[1], "count": 5},),
    "analysis": {"window": 5, "levels": [0, 4, 20]},
}
ENDLESS = "--set", "time.steps=100000", "--set", "output.every=0"
NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "XDG_RUNTIME_DIR": "", "SDL_VIDEODRIVER": ""}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return Kudzu(tmp_path_factory.mktemp("stored")).run(SCENARIO)


@pytest.fixture(scope="module")
def truth(stored):
    return read_result(stored)


@pytest.fixture(scope="module")
def desktop():
    server = Desktop()
    yield server
    server.close()


@pytest.fixture
def show(desktop, kudzu):
    windows = []

    def start(*arguments):
        windows.append(Window(desktop, kudzu, arguments))
        windows[-1].find()
        return windows[-1]

    yield start
    for window in windows:
        window.kill()


@pytest.fixture
def watch(show, kudzu):
    return lambda *flags: show("run", kudzu.scenario(SCENARIO), "-o", "live.h5", "--view", *flags)


def invaded(colours):
    """Every colour of an invasion is brighter than any of the habitat."""
    return colours.max(axis=-1) > 150


def shows(pixels, expected, zoom=CELL, corner=(0, 0), height=ROWS * CELL):
    """Whether just the expected cells are invaded, wherever nothing is drawn over them."""
    rows, cols = np.indices((ROWS, COLS))
    y = ((rows - corner[0] + 0.5) * zoom).astype(int)
    x = ((cols - corner[1] + 0.5) * zoom).astype(int)
    clear = (y >= 20) & (y < height - 50) & (x >= 45) & (x < COLS * CELL)
    clear &= np.hypot(rows - START[0], cols - START[1]) > 1
    return np.array_equal(invaded(pixels[TOP + y[clear], x[clear]]), expected[clear])


def lightness(pixels):
    cells = pixels[MAP][CELL // 2 :: CELL, CELL // 2 :: CELL] / 255
    return np.cbrt(cells**2.2 @ [0.2126, 0.7152, 0.0722])


def centre(row, col):
    return col * CELL + CELL // 2, TOP + row * CELL + CELL // 2


def screenshot(kudzu, result, *flags):
    kudzu("view", result, "--screenshot", "shot.png", "--overwrite", *flags, env=NO_DISPLAY)
    return np.asarray(Image.open(kudzu.folder / "shot.png").convert("RGB"))


def assert_same_datasets(path, expected):
    np.testing.assert_equal(read_result(path), expected)


def test_keys_and_the_timeline_move_a_replay(show, stored, truth):
    window = show("view", stored, "--step", 5)

    def expect(step):
        window.wait_title(f"paused at step {step}")
        window.wait_pixels(lambda seen: shows(seen, truth["abundance"][step] > 0), f"step {step}")

    expect(5)
    assert not shows(window.pixels(), truth["abundance"][6] > 0)
    for key, step in ("Right", 6), ("Left", 5), ("End", STEPS), ("Home", 0):
        window.key(key)
        expect(step)
    three_quarters = TIMELINE_START + TIMELINE_LENGTH * 3 // 4
    window.drag((TIMELINE_START, TIMELINE_Y), (three_quarters, TIMELINE_Y))
    expect(9)
    window.key("Up", "Up", "space")
    expect(STEPS)
    window.key("q")
    assert window.exit_status() == 0


def test_zoom_and_pan_put_cells_where_they_belong(show, stored, truth):
    window = show("view", stored, "--step", 8)
    occupied = truth["abundance"][8] > 0
    whole = window.wait_pixels(lambda seen: shows(seen, occupied), "the whole map")
    window.key("plus")
    window.wait_pixels(lambda seen: shows(seen, occupied, 20, (17.5, 24)), "the middle, doubled")
    window.drag((400, 400), (500, 340))
    window.park_pointer()
    window.wait_pixels(lambda seen: shows(seen, occupied, 20, (20.5, 19)), "the map dragged")
    window.key("0")
    window.wait_pixels(lambda seen: np.array_equal(seen, whole), "the whole map again")
    window.click(500, TOP + 250, button=4)
    window.park_pointer()
    window.wait_pixels(lambda seen: shows(seen, occupied, 12.5, (5, 10)), "a turn of the wheel")


def test_another_button_does_not_end_a_drag(show, stored):
    window = show("view", stored, "--step", 5)
    window.point(TIMELINE_START, TIMELINE_Y)
    window.send("mousedown", 1, "click", 3)
    window.point(TIMELINE_START + TIMELINE_LENGTH * 3 // 4, TIMELINE_Y)
    window.send("mouseup", 1)
    window.wait_title("paused at step 9")


@pytest.mark.parametrize("live", [False, True])
def test_each_map_can_be_chosen(show, watch, stored, truth, live):
    window = watch("--hold") if live else show("view", stored, "--step", STEPS)
    state = f"{'finished' if live else 'paused'} at step {STEPS}"
    window.wait_title(f"Abundance - {state}")
    for title, values, painted, sign in [
        ("Arrival", truth["arrival"], truth["arrival"] >= 0, -1),
        ("Window mean", truth["window_mean"][-1], truth["window_mean"][-1] > 0, 1),
        ("Window variance", truth["window_variance"][-1], truth["window_variance"][-1] > 0, 1),
        ("Level", truth["level"][-1], truth["level"][-1] > 0, 1),
        ("Layer: hosts", truth["layer_hosts"], truth["layer_hosts"] > 0, 1),
    ]:
        window.key("Tab")
        window.wait_title(f"{title} - {state}")

        def follows(seen, values=values, painted=painted, sign=sign):
            clear = painted & (np.arange(ROWS) < ROWS - 5)[:, None]
            return sign * np.corrcoef(lightness(seen)[clear], values[clear])[0, 1] > 0.95

        seen = window.wait_pixels(follows, f"the colours of {title}")
        assert title.startswith("Layer") or shows(seen, painted)
    window.click(200, 20)
    window.wait_title(f"Arrival - {state}")
    window.key("1")
    window.wait_title(f"Abundance - {state}")


def test_the_pointer_reads_a_cell(show, watch, stored, truth):
    def card(window, row, col):
        """The values on the card beside the pointer, in its first row and in all."""
        window.park_pointer()
        bare = window.wait_pixels(lambda seen: shows(seen, counts > 0), "no card")
        x, y = centre(row, col)
        window.point(x, y)
        seen = window.wait_pixels(lambda seen: not np.array_equal(seen, bare), "a card")
        return seen[y + 70 : y + 89, x + 20 : x + 276], seen[y + 20 : y + 190, x + 20 : x + 276]

    counts = truth["abundance"][-1]
    threes, fours = (np.argwhere(counts[:45, :65] == count) for count in (3, 4))
    replay = show("view", stored, "--step", STEPS)
    three, whole = card(replay, *threes[0])
    assert np.array_equal(three, card(replay, *threes[-1])[0])
    assert not np.array_equal(three, card(replay, *fours[0])[0])
    replay.kill()

    live = watch("--hold")
    live.wait_title(f"finished at step {STEPS}")
    assert np.array_equal(whole, card(live, *threes[0])[1])


def test_help_screenshot_key_and_resizing(show, kudzu, stored, truth):
    plain = screenshot(kudzu, stored, "--step", 7)
    window = show("view", stored, "--step", 7)
    window.wait_pixels(lambda seen: np.array_equal(seen, plain), "what --screenshot saves")
    window.key("h")
    window.wait_pixels(lambda seen: (seen[MAP] != plain[MAP]).mean() > 0.9, "the help")
    window.key("Escape")
    window.wait_pixels(lambda seen: np.array_equal(seen, plain), "the help gone")

    bare = screenshot(kudzu, stored, "--step", 7, "--plain")
    assert not np.array_equal(bare, plain)
    window.key("o")
    window.wait_pixels(lambda seen: np.array_equal(seen, bare), "no coordinates")
    window.key("o")
    window.wait_pixels(lambda seen: np.array_equal(seen, plain), "the coordinates again")

    (kudzu.folder / "kudzu-001.png").write_text("an earlier one")
    window.key("s")
    window.wait_pixels(lambda seen: not np.array_equal(seen, plain), "a notice")
    assert np.array_equal(Image.open(kudzu.folder / "kudzu-002.png").convert("RGB"), plain)
    assert (kudzu.folder / "kudzu-001.png").read_text() == "an earlier one"

    window.send("windowsize", window.id, 320 + COLS * 8, 100 + ROWS * 8)
    occupied = truth["abundance"][7] > 0
    window.wait_pixels(lambda seen: shows(seen, occupied, 8, height=ROWS * 8), "a smaller map")


def test_a_live_run_steps_on_request_and_gives_the_same_result(watch, kudzu, truth):
    window = watch("--paused", "--hold")
    window.wait_title("paused at step 0")
    plots = window.pixels()[PLOTS]
    window.key("Right", "Right", "Right", "Right")
    window.wait_title("paused at step 4")
    seen = window.wait_pixels(lambda seen: shows(seen, truth["abundance"][4] > 0), "step 4")
    assert not np.array_equal(seen[PLOTS], plots)
    window.point(*centre(*START))
    window.key("Tab", "Tab", "plus")
    window.wait_title("Window mean - paused at step 4")
    window.key("space")
    window.wait_title(f"finished at step {STEPS}")
    assert_same_datasets(kudzu.folder / "live.h5", truth)
    window.key("q")
    assert window.exit_status() == 0


def test_painted_strokes_act_in_the_next_step_and_replay(show, kudzu, truth):
    kudzu.raster("maps.tif", truth["layer_hosts"])
    scenario = kudzu.scenario(SCENARIO | {"grid": None, "layers": {"hosts": "maps.tif"}})
    window = show("run", scenario.name, "-o", "out/live.h5", "--paused", "--hold")
    window.key(*["Right"] * 5)
    window.wait_title("paused at step 5")
    window.key("t")
    window.drag(centre(30, 30), centre(30, 41))
    window.key("Right")
    window.wait_title("paused at step 6")
    window.key("i")
    window.click(*centre(60, 90))
    window.key("Escape", "space")
    window.wait_title(f"finished at step {STEPS}")
    window.key("q")
    assert window.exit_status() == 0

    painted = read_result(kudzu.folder / "out/live.h5")
    rows, cols = np.indices((ROWS, COLS))
    stroke = np.hypot(rows - 30, cols - np.clip(cols, 30, 41)) <= 2.4
    assert np.array_equal(painted["abundance"][:6], truth["abundance"][:6])
    assert np.array_equal(painted["abundance"][6], np.where(stroke, 0, truth["abundance"][6]))
    assert painted["removed"].sum() == truth["abundance"][6][stroke].sum() > 0
    assert painted["arrival"][60, 90] == 7
    assert_same_datasets(kudzu.run(kudzu.folder / "out/live.painted.cfg"), painted)


def test_strokes_are_for_the_kind_of_host_or_the_species_that_is_shown(show, kudzu):
    release = {"fraction": 1, "count": 2, "at_steps": [0], "cost": 1}
    settings = SCENARIO | {
        "analysis": None,
        "population": {"hosts": {"oak": {"count": "hosts"}, "bay": {"count": 20}}},
        "dispersal": None,
        "species": {"wasp": {"introductions": (release,)}},
    }
    window = show("run", kudzu.scenario(settings).name, "-o", "live.h5", "--paused", "--hold")

    def choose(name):
        for _ in range(9):
            title = window.title()
            if name in title:
                return
            window.key("Tab")
            window.until(lambda old=title: window.title() != old, "another map")
        pytest.fail(f"no map is called {name}")

    window.wait_title("paused at step 0")
    choose("On bay")
    window.key("i")
    window.click(*centre(10, 10))
    choose("Species: wasp")
    window.click(*centre(20, 20))
    window.key("t")
    window.click(*centre(*START))
    window.key("Escape", "space")
    window.wait_title(f"finished at step {STEPS}")
    window.key("q")
    assert window.exit_status() == 0

    painted = read_result(kudzu.folder / "live.h5")
    oak, bay, wasps = (painted[f"abundance_{name}"][1] for name in ("oak", "bay", "wasp"))
    assert (oak[10, 10], bay[10, 10], wasps[20, 20]) == (0, 10, 12)
    assert (oak[START], wasps[START]) == (5, 0)


def test_a_slowed_run_keeps_to_its_speed(watch):
    window = watch("--paused", *ENDLESS)
    window.key(*["Down"] * 8)  # 1000, 500, 200, 100, 50, 20, 10, 5 steps a second
    start = time.monotonic()
    window.key("space")
    time.sleep(0.5)
    window.key("space")
    title = window.until(lambda: "paused" in (title := window.title()) and title, "a pause")
    assert 1 <= int(title.split()[-1]) <= 5 * (time.monotonic() - start) + 2


@pytest.mark.parametrize("by_signal", [False, True])
def test_closing_stops_the_run_as_ctrl_c_does(watch, kudzu, truth, by_signal):
    window = watch("--paused", "--hold")
    window.key("Right", "Right")
    window.wait_title("paused at step 2")
    if by_signal:
        window.process.send_signal(signal.SIGINT)
    else:
        window.key("q")
    assert window.exit_status() == 130
    assert "stopped early" in window.messages
    np.testing.assert_equal(
        read_result(kudzu.folder / "live.h5")["abundance"], truth["abundance"][:3]
    )


@pytest.mark.parametrize("setting", ["replicates=3", "output.maps=false", "time.steps=1"])
def test_the_window_goes_with_the_run_and_changes_nothing(kudzu, setting):
    unseen = kudzu.simulate(SCENARIO, "--set", setting)
    flags = "--view", "--set", setting, "-o", "seen.h5"
    kudzu("run", "scenario.cfg", *flags, env={"SDL_VIDEODRIVER": "dummy"}, timeout=60)
    assert_same_datasets(kudzu.folder / "seen.h5", unseen)


def test_without_a_display_it_says_so_and_writes_nothing(kudzu, stored):
    scenario = kudzu.scenario(SCENARIO)
    for command in ("run", scenario, "--view"), ("view", stored):
        assert "no display" in kudzu(*command, env=NO_DISPLAY, status=2, timeout=60).stderr
    assert list(kudzu.folder.iterdir()) == [scenario]


def test_a_screenshot_shows_the_step_with_a_disc_and_a_true_scale_bar(kudzu, stored, truth):
    first = screenshot(kudzu, stored, "--step", 0, "--plain")
    y, x = np.nonzero(first[MAP][:600].min(axis=-1) > 200)
    assert np.allclose((x.mean() + 0.5, TOP + y.mean() + 0.5), centre(*START), atol=0.5)
    bar = first[MAP][ROWS * CELL - 22].min(axis=-1) > 200
    assert bar.sum() == 10 * CELL  # 1 km

    assert shows(screenshot(kudzu, stored), truth["abundance"][-1] > 0)
    so_far = (truth["arrival"] >= 0) & (truth["arrival"] <= 6)
    assert shows(screenshot(kudzu, stored, "--map", "arrival", "--step", 6), so_far)


def test_a_layer_of_introductions_gets_discs_unless_it_is_a_whole_range(kudzu):
    def marks(counts):
        kudzu.raster("found.tif", counts)
        layers = {"found": {"file": "found.tif"}}
        result = kudzu.run(
            {"layers": layers, "time": {"steps": 1}, "introductions": ({"layer": "found"},)}
        )
        y, x = np.nonzero(screenshot(kudzu, result, "--plain")[MAP][:600].min(axis=-1) > 200)
        return x + 0.5, TOP + y + 0.5

    counts = np.zeros((ROWS, COLS), int)
    counts[12, 80] = 1
    assert np.allclose(np.mean(marks(counts), axis=1), centre(12, 80), atol=0.5)
    assert np.size(marks(np.ones_like(counts))) == 0


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (1, 5003), (3001, 2)])
def test_any_shape_of_grid_can_be_shown(kudzu, shape):
    result = kudzu.run(
        {
            "grid": {"rows": shape[0], "cols": shape[1], "cell_size": 30},
            "time": {"steps": 1},
            "introductions": ({"fraction": 1},),
        }
    )
    assert invaded(screenshot(kudzu, result)[MAP][:600]).sum() > 2000


def test_bad_requests_are_refused(kudzu, stored):
    def refused(*flags, result=stored):
        return kudzu.refused("view", result, "--screenshot", "shot.png", *flags)

    assert "99" in refused("--step", 99)
    assert "window_mean" in refused("--map", "density")
    assert "output.maps" in refused(result=kudzu.run(SCENARIO, "--set", "output.maps=false"))
    (kudzu.folder / "cut.h5").write_bytes(stored.read_bytes()[:5000])
    assert "cut.h5" in refused(result="cut.h5")
    assert ".png" in kudzu.refused("view", stored, "--screenshot", "shot.jpg")
    assert not (kudzu.folder / "shot.png").exists()
    (kudzu.folder / "shot.png").write_text("mine")
    assert "--overwrite" in refused()
    assert (kudzu.folder / "shot.png").read_text() == "mine"


@pytest.mark.optimised
def test_the_lines_that_the_page_shows(kudzu):
    (kudzu.folder / "configs").symlink_to(ROOT / "configs")
    # A replay stays until it is closed.
    lines = [line for line in blocks("window.md", "sh")[0].splitlines() if "# replay" not in line]
    run_block("\n".join(lines), kudzu.folder)
    assert Image.open(kudzu.folder / "quick.png").size == (1280, 800)
