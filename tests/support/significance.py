"""Statistical checks. Each call fails a correct program with a chance of about FALSE_ALARM.

A call that makes several comparisons divides that chance among them (Bonferroni). Runs are seeded,
so the chance is taken once whenever the random streams change, not on every run.
"""

import numpy as np
from scipy import stats

FALSE_ALARM = 1e-6


def critical_z(comparisons=1):
    return stats.norm.isf(FALSE_ALARM / 2 / comparisons)


def assert_drawn_from(observed, law, what="count"):
    """No count is in the far tails of its SciPy distribution. Exact, also for rare events."""
    observed = np.asarray(observed, dtype=np.int64)
    tail = np.minimum(law.cdf(observed), law.sf(observed - 1))
    unlikely = ~(tail >= FALSE_ALARM / 2 / tail.size)
    expected = np.broadcast_to(law.mean(), tail.shape)
    assert not unlikely.any(), (
        f"{what} at {np.flatnonzero(unlikely)[:8]} is {observed[unlikely][:8]}, "
        f"expected {expected[unlikely][:8]}"
    )


def assert_distributed(samples, law):
    """Chi-square test of whole numbers against a SciPy distribution, in bins of about 2%."""
    samples = np.ravel(samples)
    edges = np.unique(law.ppf([1e-3, *np.linspace(0.02, 0.98, 49), 1 - 1e-3]))
    edges = edges[law.sf(edges) * samples.size > 20]
    expected = np.diff([0, *law.cdf(edges), 1]) * samples.size
    observed = np.bincount(np.searchsorted(edges, samples), minlength=len(expected))
    assert stats.chisquare(observed, expected).pvalue > FALSE_ALARM, (observed, expected)


def assert_poisson_map(observed, expected):
    """Counts are independent Poisson draws of `expected`: in sum, and cell by cell.

    Cells that expect under 100 are pooled with those that expect about as little, so that a thin
    tail is judged by itself.
    """
    observed, expected = np.ravel(observed).astype(np.int64), np.ravel(expected)
    assert not observed[expected == 0].any(), "arrivals where none can land"
    observed, expected = observed[expected > 0], expected[expected > 0]
    assert_drawn_from(observed.sum(), stats.poisson(expected.sum()), "the total")

    _, band = np.unique(np.floor(np.log2(expected)), return_inverse=True)
    by_band = np.bincount(band, observed), stats.poisson(np.bincount(band, expected))
    assert_drawn_from(*by_band, "the sum over like cells")

    busy = expected >= 100
    if busy.any():
        assert_drawn_from(observed[busy], stats.poisson(expected[busy]), "a cell")
        misfit = np.sum((observed[busy] - expected[busy]) ** 2 / expected[busy])
        assert stats.chi2.sf(misfit, busy.sum()) > FALSE_ALARM, f"{misfit} over {busy.sum()} cells"


def mean_and_error(samples):
    """The mean over replicates and its standard error, leaving out NaN."""
    count = np.sum(~np.isnan(samples), axis=0)
    return np.nanmean(samples, axis=0), np.nanstd(samples, axis=0, ddof=1) / np.sqrt(count)


def assert_same_means(ours, theirs):
    """Two-sample z tests of {name: (means, errors)}, at every step of every series."""
    limit = critical_z(sum(np.size(means) for means, _ in theirs.values()))
    faults = []
    for name, (expected, their_error) in theirs.items():
        mean, our_error = ours[name]
        allowed = limit * np.hypot(our_error, their_error) + 1e-6 * (1 + np.abs(expected))
        faults += [
            f"{name} at step {step}: {mean[step]:g}, not {expected[step]:g} ± {allowed[step]:.2g}"
            for step in np.flatnonzero(~(np.abs(mean - expected) <= allowed))[:3]
        ]
    assert not faults, "\n".join(faults)
