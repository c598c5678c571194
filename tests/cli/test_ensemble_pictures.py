"""Pictures of an ensemble show all its replicates, and a higher chance looks stronger."""

import numpy as np
import pytest
from PIL import Image

from support.outbreaks import outbreak
from support.pictures import assert_stronger_with_chance

ROWS, COLS = 14, 18
PANEL = 300


@pytest.fixture
def result(kudzu):
    grid = {"rows": ROWS, "cols": COLS, "cell_size": 100}
    start = ({"row": 4, "col": 11, "count": 5},)
    return kudzu.simulate(outbreak(replicates=100, grid=grid, introductions=start))


def cell_colours(kudzu, variable, ending):
    """A pixel near each cell's corner, away from the disc; the scale bar's rows are left out."""
    kudzu("export", "result.h5", variable, "-o", f"map.{ending}", "--overwrite")
    with Image.open(kudzu.folder / f"map.{ending}") as image:
        image.seek(getattr(image, "n_frames", 1) - 1)
        pixels = np.asarray(image.convert("RGB"))[:, :-PANEL]
    side = pixels.shape[0] // ROWS
    return pixels[3::side, 3::side][:-2]


@pytest.mark.parametrize(("ending", "slack"), [("png", 2), ("gif", 12)])
def test_a_higher_chance_stands_out_more(kudzu, result, ending, slack):
    colours = cell_colours(kudzu, "probability", ending)
    assert_stronger_with_chance(colours, result["probability"][-1, :-2], slack)


def test_arrival_is_drawn_where_it_is_likely(kudzu, result):
    for variable in "arrival_median", "arrival_mean":
        drawn = cell_colours(kudzu, variable, "png").max(axis=-1) > 150
        np.testing.assert_array_equal(drawn, result["probability"][-1, :-2] >= 0.5)


@pytest.mark.usefixtures("result")
def test_the_window_opens_on_the_chances_and_one_replicate_is_named(kudzu):
    def shot(*flags):
        kudzu("view", "result.h5", "--screenshot=shot.png", "--overwrite", *flags)
        return (kudzu.folder / "shot.png").read_bytes()

    assert shot() == shot("--map=probability") != shot("--map=abundance")
    assert "replicate 0 alone" in kudzu("export", "result.h5", "arrival", "-o", "a.tif").stderr
    lines = kudzu("info", "result.h5").stdout.splitlines()
    assert [line.split()[0] for line in lines if "replicate 0" in line] == ["abundance", "arrival"]
