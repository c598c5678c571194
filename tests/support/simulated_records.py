"""Invasions drawn from the forecast's model, with the exact kernel, and their records."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, signal, special

CELL = 1000
FIRST_YEAR = 2010


@dataclass
class Truth:
    """The scale is in metres, and the rate is that of the first year of spread."""

    log_rate: float = -4.6
    scale: float = 1200
    shape: float = 0.9
    year_effect_sd: float = 0.25
    cover: float = 0.4
    detection: float = 0.55
    people: float = 0.5
    visit_power: float | None = None


def kernel(size, scale, shape):
    """The 2dt kernel's share in each cell, where that three columns away is 1."""

    def density(x, y):
        return (1 + (x**2 + y**2) * (CELL / scale) ** 2) ** -(shape + 1)

    offsets = np.arange(1.0 - size, size)
    shares = density(offsets[:, None], offsets)
    fine = (np.arange(13 * 9) + 0.5) / 9 - 6.5
    near = slice(size - 7, size + 6)
    shares[near, near] = density(fine[:, None], fine).reshape(13, 9, 13, 9).mean((1, 3))
    return shares / shares[size - 1, size + 2]


def smooth_field(random, size):
    field = ndimage.gaussian_filter(random.normal(size=(size, size)), 2, mode="wrap")
    return (field - field.mean()) / field.std()


class Invasion:
    """`colonised` and `recorded` hold each cell's year, from 0, or `years` for never."""

    def __init__(self, seed, truth, size=50, years=10, sources=4):
        random = np.random.default_rng(seed)
        self.truth, self.size = truth, size
        self.cover, self.people, habitat = (smooth_field(random, size) for _ in range(3))
        self.habitat = special.expit(1 + habitat) / special.expit(1 + habitat.max())
        self.colonised = np.full((size, size), years)
        self.colonised[tuple(random.integers(size // 4, size * 3 // 4, (2, sources)))] = 0
        self.recorded = self.colonised.copy()
        steps = random.normal(0, truth.year_effect_sd, years) * (np.arange(years) > 1)
        self.log_rates = truth.log_rate + np.cumsum(steps)
        self.visits = [(self.recorded == 0).astype(int)]
        shares = kernel(size, truth.scale, truth.shape)
        for year in range(1, years):
            pressure = signal.fftconvolve(self.colonised < year, shares, "same").clip(0)
            hazard = (
                pressure * self.habitat * np.exp(self.log_rates[year] + truth.cover * self.cover)
            )
            arrives = random.random(hazard.shape) < -np.expm1(-hazard)
            self.colonised[arrives & (self.colonised > year)] = year
            self.look(random, year)

    def look(self, random, year):
        truth = self.truth
        missed = special.expit(-special.logit(truth.detection) - truth.people * self.people)
        if truth.visit_power:
            near = ndimage.distance_transform_edt(self.recorded >= year) < 6
            self.visits.append(random.poisson(np.where(near, 1.5, 0.3)))
            missed **= self.visits[year] ** truth.visit_power
        found = (self.colonised <= year) & (random.random(missed.shape) > missed)
        self.recorded[found & (self.recorded > year)] = year

    def write_map(self, path, values):
        header = f"ncols {self.size}\nnrows {self.size}\nxllcorner 0\nyllcorner 0\ncellsize {CELL}"
        np.savetxt(path, values, "%.5g", header=header, comments="")

    def write_visits(self, path):
        rows = ["x,y,year,present"]
        for year, visits in enumerate(self.visits):
            for row, col in np.argwhere(visits):
                place = f"{(col + 0.5) * CELL},{(self.size - row - 0.5) * CELL},{FIRST_YEAR + year}"
                rows += [f"{place},{int(self.recorded[row, col] <= year)}"] * visits[row, col]
        path.write_text("\n".join(rows) + "\n")

    def scenario(self, folder, until, years=3):
        """Writes the files, and gives a scenario that forecasts from that year, counted from 0."""
        layers = {"habitat": self.habitat, "cover": self.cover, "people": self.people}
        forecast = {"until": FIRST_YEAR + until, "years": years, "habitat": "habitat"}
        forecast |= {"covariates": ["cover"], "effort": ["people"]}
        if self.truth.visit_power:
            self.write_visits(folder / "visits.csv")
            forecast |= {"records": "visits.csv", "visits": True}
        else:
            found = self.recorded < len(self.log_rates)
            layers["first"] = np.where(found, FIRST_YEAR + self.recorded, 0)
            forecast["first_year"] = "first"
        for name, values in layers.items():
            self.write_map(folder / f"{name}.asc", values)
        files = {name: f"{name}.asc" for name in layers}
        return {"grid": {"like": "habitat"}, "layers": files, "forecast": forecast}

    def values(self, until):
        """The parameters under the names that a result gives them."""
        truth = self.truth
        values = {name: getattr(truth, name) for name in ("scale", "shape", "year_effect_sd")}
        values |= {"log_rate": self.log_rates[until], "covariate.cover": truth.cover}
        values |= {"detection": truth.detection, "effort.people": truth.people}
        return values | ({"visit_power": truth.visit_power} if truth.visit_power else {})
