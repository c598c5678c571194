"""Scores and rival forecasts by SciPy, from their descriptions in docs/scores.md."""

import numpy as np
from scipy import ndimage, optimize, special, stats


def auc(forecast, truth):
    pairs = truth.sum() * (~truth).sum()
    return stats.mannwhitneyu(forecast[truth], forecast[~truth]).statistic / pairs


def log_loss(chance, truth):
    chance = np.clip(chance, 1e-5, 1 - 1e-4)
    return -np.log(np.where(truth, chance, 1 - chance)).mean()


def blurred(values, cells):
    return ndimage.gaussian_filter(values.astype(float), cells, mode="constant")


def smoothed(shares, replicates):
    cells = ndimage.distance_transform_edt(shares < shares.max() / 2)
    added = (blurred(shares, 3) + (1 + cells) ** -2) / 2
    return (replicates * shares.astype(float) + added) / (replicates + 1)


def regress(terms, happened):
    def loss(b):
        odds = terms @ b
        height = np.logaddexp(0, odds).sum() - odds[happened].sum() + b @ b / 50
        return height, terms.T @ (special.expit(odds) - happened) + b / 25

    return optimize.minimize(loss, np.zeros(terms.shape[1]), jac=True).x


def rival(name, first, origin, ahead, visited=None):
    """`first` holds years, with infinity for never, and `visited` a map by year."""

    def terms(year):
        known = first <= year
        maps = [np.ones(known.shape), np.log(np.maximum(ndimage.distance_transform_edt(~known), 1))]
        if name == "blur":
            maps += [np.log(0.001 + blurred(known, cells)) for cells in (1, 3)]
        if visited is None:
            return np.stack(maps, -1), ~known
        visits = sum(visited[year + 1 + later] for later in range(ahead))
        return np.stack([*maps, np.log(np.maximum(visits, 1))], -1), ~known & (visits > 0)

    past = {year: terms(year) for year in range(int(first.min()), origin - ahead + 1)}
    fit = regress(
        np.concatenate([maps[cases] for maps, cases in past.values()]),
        np.concatenate([first[cases] <= year + ahead for year, (_, cases) in past.items()]),
    )
    return special.expit(terms(origin)[0] @ fit)
