"""Runs the scenarios that a page shows, and compares them with another program's figures."""

from typing import NamedTuple

import numpy as np

from support.driver import libconfig, read_result
from support.manual import blocks
from support.significance import assert_same_means, critical_z, mean_and_error


class Figures(NamedTuple):
    mean: float
    deviation: float
    runs: int = 4000


def last_totals(kudzu, page, name, changes):
    """Of the page's scenario of that name, with `changes` as for --set."""
    [text] = [text for text in blocks(page, "cfg") if text.startswith(f'name = "{name}";')]
    flags = [
        f"--set={key}={'' if value is None else libconfig(value)}"
        for key, value in (changes | {"output.maps": False}).items()
    ]
    done = kudzu(
        "run", kudzu.scenario(text), "-o", "result.h5", "--overwrite", "--threads", 1, *flags
    )
    assert "warning" not in done.stderr
    totals = read_result(kudzu.folder / "result.h5")["total"][:, -1].astype(float)
    print(f"{name}: {totals.mean():.1f} ({totals.std(ddof=1):.1f}) in {len(totals)} runs")
    return totals


def assert_like(totals, theirs, visible=0.05):
    """The same mean and variance, by a test that would see so large an error in the mean."""
    mean, error = mean_and_error(totals[:, None])
    variance, variance_error = mean_and_error((totals[:, None] - mean) ** 2)
    # The figures lack the fourth moment that the error of a variance needs, so ours serves.
    scale = np.sqrt(len(totals) / theirs.runs)
    assert critical_z(2) * np.hypot(error, error * scale) < visible * theirs.mean
    assert_same_means(
        {"mean": (mean, error), "variance": (variance, variance_error)},
        {
            "mean": (np.array([theirs.mean]), theirs.deviation / np.sqrt(theirs.runs)),
            "variance": (np.array([theirs.deviation**2]), variance_error * scale),
        },
    )
