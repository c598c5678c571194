"""A forecast's result whose posterior the test chooses, and the hazard that it stands for."""

from dataclasses import dataclass, field

import h5py
import numpy as np

START = "2021-01-01"


@dataclass
class Posterior:
    """Parameters are a number, or one for each sample. A habitat of NaN is outside."""

    colonised: np.ndarray  # sample, y, x
    log_rate: object = -4.0
    scale: object = 1500.0
    shape: object = 0.7
    year_effect_sd: object = 0.0
    habitat: object = 1.0
    covariates: dict = field(default_factory=dict)  # name: (map, coefficients)
    recorded: object = False
    treated: object = None
    cell: tuple = (1000, 1000)  # width, height
    years: int = 3
    step_length: str = "1 year"
    attributes: dict = field(default_factory=dict)

    def each(self, values):
        return np.broadcast_to(np.asarray(values, float), len(self.colonised))

    def everywhere(self, values, dtype=float):
        return np.broadcast_to(np.asarray(values, dtype), self.colonised.shape[1:])

    def write(self, kudzu, name="pest.nc"):
        """An empty run gives the file its grid and dates."""
        samples, rows, cols = self.colonised.shape
        empty = {
            "grid": {"rows": rows, "cols": cols, "cell_size": self.cell[0]},
            "time": {"start": START, "step_length": self.step_length, "steps": self.years},
            "output": {"maps": False},
        }
        path = kudzu.run(kudzu.scenario(empty, "empty.cfg"), "--backend=cpu", output=name)
        inside = ~np.isnan(self.everywhere(self.habitat))
        with h5py.File(path, "r+") as file:
            file["crs"].attrs.modify("cell_height", self.cell[1])
            file["crs"].attrs.modify("north", rows * self.cell[1])
            usual = {"kudzu_study": "forecast", "posterior_by_region": 0, "warnings": ""}
            file.attrs.update(usual | self.attributes)
            add_array(file, "sample", np.arange(samples), "sample")
            for key in "log_rate", "scale", "shape", "year_effect_sd":
                add_array(file, f"posterior_{key}", self.each(getattr(self, key)), "sample")
            add_map(file, "posterior_habitat", self.everywhere(self.habitat, "f4"))
            first = np.where(inside, 2020 * self.everywhere(self.recorded, "i2"), -(2**15))
            add_map(file, "first_recorded", first.astype("i2"))
            if self.treated is not None:
                add_map(file, "posterior_treated", np.where(inside, self.treated, 255).astype("u1"))
            states = np.where(inside, self.colonised.astype("u1"), np.uint8(255))
            add_map(file, "posterior_colonised", states, ("sample", "y", "x"))
            if self.covariates:
                self.add_covariates(file, inside)
        return path

    def add_covariates(self, file, inside):
        axis = "posterior_covariate"
        add_array(file, axis, np.array(list(self.covariates), h5py.string_dtype()), axis)
        maps, coefficients = zip(*self.covariates.values(), strict=True)
        coefficients = np.transpose([self.each(c) for c in coefficients])
        add_array(file, "posterior_coefficient", coefficients, f"sample {axis}")
        for number, values in enumerate(maps):
            add_map(file, f"{axis}_{number}", np.where(inside, values, np.nan).astype("f4"))

    def kernel(self, sample):
        """K at every offset, by Gauss's rule, with many more points beside the source."""
        _, rows, cols = self.colonised.shape
        width, height = np.divide(self.cell, self.each(self.scale)[sample])
        power = -1 - self.each(self.shape)[sample]

        def shares(rows, cols, points):
            nodes, weights = np.polynomial.legendre.leggauss(points)
            y = (np.arange(rows)[:, None] + nodes / 2) * height
            x = (np.arange(cols)[:, None] + nodes / 2) * width
            density = (1 + y[:, None, :, None] ** 2 + x[None, :, None, :] ** 2) ** power
            return density @ (weights / 2) @ (weights / 2)

        quadrant = shares(rows, cols, 3)
        quadrant[:8, :8] = shares(8, 8, 60)
        quadrant /= quadrant[0, 3]
        quadrant[0, 0] = 0  # a source is colonised already
        return quadrant[np.ix_(abs(np.arange(1 - rows, rows)), abs(np.arange(1 - cols, cols)))]

    def hazard(self, sample):
        """Of each cell in the first step, without the year effect."""
        from scipy import signal  # which the parity tests do without

        inside = ~np.isnan(self.everywhere(self.habitat))
        sources = self.colonised[sample] & inside
        sources = sources & ~self.treated if self.treated is not None else sources
        method = "direct" if sources.size < 10_000 else "fft"
        reaching = signal.convolve(self.kernel(sample), sources * 1.0, "valid", method)
        exponent = self.each(self.log_rate)[sample]
        for values, coefficients in self.covariates.values():
            exponent = exponent + self.each(coefficients)[sample] * values
        return np.nan_to_num(self.habitat * np.exp(exponent) * np.maximum(reaching, 0))


def add_array(file, name, values, axes):
    dataset = file.create_dataset(name, data=values)
    dataset.attrs["kudzu_axes"] = axes
    if name == axes:
        dataset.make_scale(name)


def add_map(file, name, values, axes=("y", "x")):
    chunks = (1,) * (values.ndim - 2) + (min(values.shape[-2], 128), values.shape[-1])
    dataset = file.create_dataset(name, data=values, chunks=chunks, compression=1)
    for place, axis in enumerate(axes):
        dataset.dims[place].attach_scale(file[axis])


def landscape(shape, seed=1):
    """A habitat with a floor, a corner outside, and two standardised layers."""
    rng = np.random.default_rng(seed)
    habitat = np.maximum(rng.random(shape, "f4") - 0.2, 0.01)
    habitat[: shape[0] // 5, : shape[1] // 5] = np.nan
    slope = np.linspace(-1.7, 1.7, shape[1], dtype="f4") * np.ones(shape, "f4")
    return habitat, rng.standard_normal(shape, "f4"), slope


def outbreak(shape, samples, radius=3, seed=2):
    """A disc that is recorded, and for each sample that disc with other cells around it."""
    rng = np.random.default_rng(seed)
    rows, cols = np.ogrid[: shape[0], : shape[1]]
    distance = np.hypot(rows - shape[0] // 2, cols - shape[1] // 2)
    recorded, around = distance <= radius, distance <= 2 * radius
    return recorded, np.array(
        [recorded | (around & (rng.random(shape, "f4") < 0.1)) for _ in range(samples)]
    )


def crowded():
    """One cell is so suitable that a Fourier transform carries the propagules of two samples."""
    shape = 384, 768
    habitat = landscape(shape)[0]
    habitat[-1, 0] = 10_000
    colonised = np.broadcast_to(np.indices(shape)[1] % 192 < 40, (3, *shape))
    return Posterior(colonised, [-4.4, -9, -4.2], [8000, 3000, 7500], 2, habitat=habitat, years=1)
