"""Small scenarios that between them take every path through a back end. A tile is 32 x 128."""

import json
from dataclasses import dataclass, replace

import numpy as np

from support.driver import scenario_text

SEVERAL_TILES = 71, 263
MANY_TILES = 331, 709
SHAPES = [(1, 1), (2, 5), (1, 131), (67, 1), (37, 53), (32, 128), (33, 129), (64, 256)]

NEAR = {"kernel": "exponential", "scale": 80}
WINDY = {"kernel": "gaussian", "scale": 450, "toward": "NE", "concentration": 1.5}
WIDE = {"kernel": "gaussian", "scale": 5000}
FAR = {"kernel": "cauchy", "scale": 700}
NEIGHBOURS = {"kernel": "matrix", "weights": ([1, 1, 2], [1, 0, 3], [1, 1, 1])}
SEVEN_BY_SEVEN = {"kernel": "matrix", "weights": np.exp(-np.hypot(*np.mgrid[-3:4, -2:5])).tolist()}
FENCED = {"permeability": "fences"}
WANDERING = (NEIGHBOURS | {"share": 0.4}, FAR | {"share": 0.05})
EVERY_KERNEL = (
    {"kernel": "weibull", "scale": 250, "shape": 0.7},
    {"kernel": "lognormal", "median": 300, "shape": 1.1, "start": "anywhere"},
    {"kernel": "power-law", "scale": 400, "shape": 1.8, "wind_from": 110, "concentration": 6},
    {"kernel": "2dt", "scale": 350, "shape": 1.2, "max_distance": 5000},
    {"kernel": "exponential-power", "scale": 60, "shape": 0.6},
    {"kernel": "gamma", "scale": 150, "shape": 2.5},
    {"kernel": "half-normal", "scale": 500},
    {"kernel": "logistic", "scale": 250},
    {"kernel": "hyperbolic-secant", "scale": 400},
    {"kernel": "table", "distances": [0, 120, 900, 4000], "probabilities": [0, 0.3, 0.95, 1]},
    {"kernel": "uniform"},
    SEVEN_BY_SEVEN,
)

SEI = (
    {"name": "latent", "advance": ("warmth", 0.7)},
    {"name": "infectious", "fecundity": 1.5, "survival": 0.8, "kills_host": True},
)
SEED_BANK = (
    {"name": "seed", "advance": 0.5, "uses_capacity": False},
    {"name": "rosette", "survival": "moisture", "advance": 0.6},
    {"name": "flowering", "fecundity": 5},
)
INSECT = (
    {"name": "egg", "advance": 0.7, "uses_capacity": False},
    {"name": "nymph", "advance": 0.5, "movement": (NEIGHBOURS | {"share": 0.5},)},
    {"name": "adult", "fecundity": 2.5, "movement": (WINDY | {"share": 0.6}, FAR | {"share": 0.1})},
)

MONTHS = {"start": "2021-01-01", "end": "2021-06-30", "step_length": "1 month"}
CLIMATE = {
    "capacity": None,
    "capacity_per_ha": (300, "climate"),
    "fecundity": (2, "cover", "climate"),
    "survival": {"value": ("warmth", "climate"), "per": "1 year"},
    "establishment": "climate",
}
ROADS = {
    "type": "MultiLineString",
    "coordinates": [[[50, 50], [9000, 4000], [26000, 7000]], [[9000, 4000], [9000, 50]]],
}
NETWORK = {"file": "roads.geojson", "crs": "EPSG:5070"}
SHIPMENTS = "from_x,from_y,to_x,to_y,weight\n150,150,20050,6050,3\n150,150,9050,950,1\n"

RECORDS = "x,y,uncertainty_m,count\n50,3650,,9\n7000,1800,1500,30\n7000,1800,90000,30\n"


def draw_layers(shape):
    """Arrays by name, in which NaN is the sea. A stack has a map for each month."""
    rng = np.random.default_rng(1)
    row, col = np.indices(shape)
    sea = (np.sin(row / 9) + np.cos(col / 17) < -1.2) & (row > 0)
    cover = np.where(sea, np.nan, rng.choice([0, 0.3, 0.6, 1], shape, p=[0.05, 0.25, 0.3, 0.4]))
    cover[0, 0] = cover[shape[0] // 2, shape[1] // 2] = 1
    return {
        "cover": cover,
        "thinning": np.array([cover * left for left in (1, 1, 0.5, 0.6, 0.25, 1)]),
        "weather": rng.uniform(0.2, 1, (6, *shape)),
        "warmth": rng.uniform(0.5, 1, shape),
        "moisture": rng.choice([0.6, 0.9, 1 - 2**-20, 1], shape),
        "ground": np.where(row + col == 90, 0, rng.choice([1, 0.75], shape)),
        "fences": np.where((col - row == 40) | (np.hypot(row - 30, col - 200) < 6), cover > 0.5, 1),
        "pond": np.where(np.hypot(row - 9, col - 5) < 4, 0.2, 1),
        "people": rng.choice([0, 0.5, 1, 30], shape),
        "start": rng.integers(4, size=shape) * (cover > 0),
        "wall": np.where(row + col == 150, 0.3, 1),
    }


def write_ascii_grid(path, values, cell):
    header = {"ncols": values.shape[1], "nrows": values.shape[0], "xllcorner": 0, "yllcorner": 0}
    header |= {"dx": cell[0], "dy": cell[1], "NODATA_value": -9999}
    lines = "\n".join(f"{key} {value}" for key, value in header.items())
    np.savetxt(path, np.nan_to_num(values, nan=-9999), "%.8g", header=lines, comments="")
    return path.name


def write_sites(path, shape, cell):
    """Traps in two corners, twice in the middle, and at random."""
    places = [(0, 0), (1, 1), (0.5, 0.5), (0.5, 0.5), *np.random.default_rng(3).random((60, 2))]
    points = (np.multiply(places, np.subtract(shape[::-1], 1)) + 0.5) * cell
    np.savetxt(path, points, "%.1f", ",", header="x,y", comments="")


@dataclass
class Case:
    settings: dict
    shape: tuple
    cell: tuple
    bits: int | None  # of the counts in the result, where the case is about them

    def write(self, folder):
        """Writes the scenario with the files that it names, and gives its path."""
        layers = {}
        climate = np.random.default_rng(2).uniform(0.4, 1, (6, *(n // 7 + 1 for n in self.shape)))
        for name, values in (draw_layers(self.shape) | {"climate": climate}).items():
            if repr(name) not in repr(self.settings):
                continue
            if values.ndim == 2:
                layers[name] = {"file": write_ascii_grid(folder / f"{name}.asc", values, self.cell)}
                continue
            months = list(enumerate(values, 1))
            cell = (730, 730) if name == "climate" else self.cell
            layers[name] = {
                "files": [write_ascii_grid(folder / f"{name}{m}.asc", v, cell) for m, v in months],
                "dates": [f"2021-{m:02}-01" for m, _ in months],
            }
        grid = {"rows": self.shape[0], "cols": self.shape[1], "cell_size": 100}
        grid = self.settings["grid"] | ({} if layers or "bounds" in self.settings["grid"] else grid)
        layers |= self.settings.get("layers", {})
        (folder / "roads.geojson").write_text(json.dumps(ROADS))
        (folder / "shipments.csv").write_text(SHIPMENTS)
        (folder / "records.csv").write_text(RECORDS)
        if "sites.csv" in repr(self.settings):
            write_sites(folder / "sites.csv", self.shape, self.cell)
        path = folder / "scenario.cfg"
        path.write_text(scenario_text(self.settings | {"grid": grid, "layers": layers or None}))
        return path


def case(population=None, shape=SEVERAL_TILES, edge="absorbing", bits=None, **settings):
    """By default a crowded epidemic beside the sea, with a near and a far kernel."""
    cell = settings.pop("cell", (100, 100))
    usual = {"capacity": (100, "cover"), "survival": 0.8, "fecundity": 1.2}
    settings = {
        "seed": 2**40 + 7,
        "grid": {"edge": edge},
        "time": {"steps": 6},
        "population": usual | (population or {}),
        "dispersal": (NEAR, FAR | {"share": 0.02}),
        "introductions": ({"row": 0, "col": 0, "count": 20}, {"fraction": 0.5, "count": 20}),
    } | settings
    return Case(settings, shape, cell, bits)


def movers(count, *entries, **settings):
    start = ({"fraction": 0.5, "count": count},)
    population = {"capacity": (3 * count, "cover"), "movement": entries}
    return case(population, introductions=start, dispersal=None, time={"steps": 2}, **settings)


def outbreak(population=None, **options):
    """Most tiles are empty; some fill and empty again. It starts in a corner and in the middle."""
    rows, cols = options.setdefault("shape", MANY_TILES)
    places = {"row": 0, "col": 0}, {"row": rows // 2, "col": cols // 2, "radius": 300}
    settings = {
        "time": {"steps": 12},
        "dispersal": (NEAR, {"kernel": "cauchy", "scale": 5000, "share": 0.01}),
        "introductions": tuple(place | {"count": 20} for place in places),
        "output": {"every": 5},
    }
    return case({"capacity": 20, "cell_survival": 0.8} | (population or {}), **settings | options)


def crowd(population, barrier=None, **options):
    """So many fly so far that a Fourier transform carries them."""
    wide = WIDE | {"scale": 2000} | (barrier or {})
    options.setdefault("dispersal", (wide, FAR | {"share": 0.001}))
    return case(
        {"capacity": (9000, "cover"), "fecundity": (1.3, "warmth")} | population,
        introductions=({"fraction": 0.5, "count": 2000},),
        **{"time": {"steps": 3}} | options,
    )


OCCUPANCY = {"capacity": 1, "survival": "warmth"}
FREE = {"competition": "none", "fecundity": 0.6}
STAGED = {"fecundity": None, "survival": 0.9}
LAYERED = {
    "sites": 120,
    "survival": "moisture",
    "fecundity": (2, "warmth"),
    "establishment": ("moisture", "warmth"),
    "cell_survival": "moisture",
}
COMPETING = (
    {"name": "egg", "advance": 0.5, "uses_capacity": False},
    {"name": "larva", "survival": "warmth", "advance": 0.4},
    {"name": "pupa", "advance": 0.5, "uses_capacity": False},
    {"name": "adult", "survival": 0.8, "fecundity": 3},
)
WINDOWS = {"window": 9, "levels": [0, 10, 50]}

FEATURES = {
    "occupancy": case(OCCUPANCY, dispersal=(SEVEN_BY_SEVEN,), bits=8),
    "occupancy-patchy": case(LAYERED | {"capacity": "cover", "sites": 1.5}, edge="wrap"),
    "occupancy-mapped-hosts": case(
        LAYERED | {"capacity": "cover", "sites": 1.5, "fecundity": 2}, dispersal=(NEAR,)
    ),
    "occupancy-many-tiles": case(OCCUPANCY, shape=MANY_TILES, dispersal=(NEAR,)),
    "occupancy-prolific": case(
        {"capacity": 1, "survival": 0.1, "fecundity": 400, "cell_survival": 0.05},
        dispersal=(SEVEN_BY_SEVEN,),
    ),
    "abundance": case(dispersal=(SEVEN_BY_SEVEN,), bits=8),
    "abundance-layered": case(LAYERED, analysis=WINDOWS),
    "abundance-16-bits": case({"capacity": (5000, "cover"), "fecundity": 4}, bits=16),
    "abundance-32-bits": case(
        {"capacity": (2e9, "cover")},
        dispersal=(NEIGHBOURS,),
        introductions=({"fraction": 0.5, "count": 10**9},),
        analysis=WINDOWS,
        bits=32,
    ),
    "no-competition": case(FREE, bits=32),
    "beverton-holt": case({"competition": "beverton-holt", "allee": 6}, edge="wrap"),
    "ricker": case(LAYERED | {"competition": "ricker", "sites": None, "survival": 0.4}),
    "host-death": case(STAGED | {"stages": SEI}, bits=8),
    "seed-bank": case(STAGED | {"stages": SEED_BANK, "allee": 3}),
    "competing-stages": case(
        STAGED | {"stages": COMPETING, "capacity": (120, "cover")},
        introductions=({"fraction": 0.9, "count": 50, "stage": "adult"},),
    ),
    "competing-millions": case(
        STAGED | {"stages": COMPETING, "capacity": (2e8, "cover")},
        dispersal=(NEIGHBOURS,),
        introductions=({"fraction": 0.9, "count": 3 * 10**7, "stage": "adult"},),
    ),
    "ricker-thousands": case(
        {"competition": "ricker", "capacity": (90_000, "cover"), "survival": 0.4},
        dispersal=(NEIGHBOURS,),
        introductions=({"fraction": 0.5, "count": 3000},),
    ),
    "movement": case({"movement": WANDERING, "capacity": (25, "cover")}),
    "moving-stages": case(STAGED | {"stages": INSECT, "cell_survival": 0.9}, edge="wrap"),
    # Half of each warp is off the map, and waits long for the other half.
    "narrow-map": case(
        {"capacity": 10, "survival": 0.9, "fecundity": 2},
        shape=(24, 31),
        dispersal=(NEAR | {"max_distance": 250},),
        introductions=({"row": 12, "col": 15, "count": 10},),
        time={"steps": 40},
    ),
    "outbreak": outbreak(),
    "outbreak-stages": outbreak(STAGED | {"stages": INSECT}, edge="wrap"),
    "introductions": case(
        introductions=(
            {"layer": "start", "count": 2},
            {"x": 12800, "y": 3900, "radius": 900, "count": 999, "step": 2},
            {"fraction": ("warmth", 0.01), "step": 3},
            {"row": 0, "col": 0, "rate": 2.5},
            {"rate": ("people", 0.2), "step": 4},
        )
    ),
    "replicates": case(shape=(37, 53), replicates=5, analysis=WINDOWS),
    "no-dispersal": case(dispersal=None),
    "no-deaths": case({"capacity": 20, "survival": 1}),
    "full-byte": case({"capacity": 254, "fecundity": 30, "survival": 0.99}, dispersal=(NEAR,)),
    "past-a-byte": case({"capacity": 255, "fecundity": 30, "survival": 0.99}, dispersal=(NEAR,)),
    "rare-events": case({"survival": 1 - 1e-6, "fecundity": 1e-4}),
    "series-alone": case(output={"maps": False}, analysis=WINDOWS, replicates=3),
    "long": case(shape=(37, 53), time={"steps": 700}, output={"every": 300}),
    "noise": case(
        {"capacity": (80, "patches")}, layers={"patches": {"noise": {"seed": 3, "patch": 900}}}
    ),
    "dense-many-tiles": case({"capacity": 100}, shape=MANY_TILES, time={"steps": 2}),
    "outbreak-occupancy": outbreak({"capacity": 1, "fecundity": 3}, edge="wrap"),
    "outbreak-wrap": outbreak(edge="wrap", shape=(97, 385), dispersal=(WINDY,), analysis=WINDOWS),
    "outbreak-free": outbreak(FREE | {"fecundity": 1}),
    "outbreak-movers": outbreak({"movement": WANDERING}),
    "wind": case(dispersal=(WINDY,)),
    "wind-occupancy": case(OCCUPANCY, dispersal=(WINDY,), edge="wrap"),
    "mirrored-wide": case(dispersal=({"kernel": "gaussian", "scale": 700},), cell=(100, 140)),
    "mirrored-flat": case(
        dispersal=({"kernel": "matrix", "weights": ([1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1],)},)
    ),
    "wide": case(dispersal=(WIDE,)),
    "transform": crowd({}),
    "transform-stages": crowd(STAGED | {"stages": SEI}, edge="wrap"),
    "oblong-cells": case(cell=(150, 60), dispersal=(WINDY, FAR | {"share": 0.1})),
    "kernels-1": case(dispersal=tuple(entry | {"share": 1 / 8} for entry in EVERY_KERNEL[:8])),
    "kernels-2": case(dispersal=tuple(entry | {"share": 1 / 4} for entry in EVERY_KERNEL[8:])),
    "allee": case({"allee": 15}),
    "allee-occupancy": case(OCCUPANCY | {"allee": 0.5}),
    "host-death-16-bits": case(STAGED | {"stages": SEI, "capacity": (900, "cover")}, bits=16),
    "stages-free": case(FREE | {"stages": INSECT}, analysis=WINDOWS | {"stages": ["adult"]}),
    "movement-free": case(FREE | {"movement": WANDERING}, edge="wrap"),
    "movement-ricker": case({"competition": "ricker", "movement": WANDERING}),
    "movement-occupancy": case(OCCUPANCY | {"movement": WANDERING}),
    "permeability": case(dispersal=(WINDY | {"permeability": "ground"},), shape=(37, 139)),
    "barrier": case(dispersal=(NEAR | FENCED, FAR | FENCED | {"share": 0.02})),
    "barrier-occupancy": case(OCCUPANCY, dispersal=(SEVEN_BY_SEVEN | FENCED,), edge="wrap"),
    "barrier-stages": case(
        STAGED | {"stages": SEI},
        dispersal=(NEAR | {"permeability": "weather"}, WINDY | {"permeability": 0.9, "share": 0.3}),
        time=MONTHS,
    ),
    "barrier-transform": crowd(
        {"capacity": (1200, "cover")}, barrier={"permeability": "pond"}, shape=(71, 400)
    ),
    "barrier-outbreak": outbreak(dispersal=(WINDY | {"permeability": "ground"},), rng="xorwow"),
    "attraction": case(dispersal=(FAR | {"attraction": "people"},), shape=(37, 139)),
    "attraction-stencil": case(
        dispersal=(WINDY | {"attraction": "weather", "share": 0.6}, NEAR), time=MONTHS
    ),
    "attraction-fat-tail": case(
        dispersal=(FAR | {"scale": 60, "attraction": ("people", "people", "cover")},),
        time={"steps": 2},
    ),
    "attraction-stages": case(
        STAGED | {"stages": SEI},
        dispersal=(NEAR | {"attraction": "people", "share": 0.7}, NEIGHBOURS | {"attraction": 1}),
        edge="wrap",
    ),
    "attraction-occupancy": outbreak(
        {"capacity": 1, "fecundity": 3}, dispersal=(SEVEN_BY_SEVEN | {"attraction": "people"},)
    ),
    "attraction-barriers": case(
        dispersal=(NEAR | {"attraction": "people", "permeability": "ground"},), shape=(37, 139)
    ),
    "attraction-transform": crowd(
        {}, dispersal=(WIDE | {"scale": 2000}, NEAR | {"share": 0.1, "attraction": "warmth"})
    ),
    "steered-movers": case(
        {"movement": (NEAR | {"share": 0.5, "permeability": "ground", "attraction": "people"},)},
        shape=(37, 139),
        edge="wrap",
    ),
    "movers-crowded": movers(3000, NEAR | {"share": 0.6}, FAR | {"share": 0.001}),
    "movers-millions": movers(3_000_000, NEAR | {"share": 0.9}, shape=(37, 139)),
    "movers-wide": movers(60, WIDE | {"scale": 900, "share": 0.8}, edge="wrap"),
    "movers-blocked": movers(
        200, WINDY | {"share": 0.3, "permeability": "wall"}, NEIGHBOURS | {"share": 0.3}
    ),
    "movers-attracted": movers(
        30,
        FAR | {"share": 0.1, "attraction": "people"},
        NEIGHBOURS | {"share": 0.5, "attraction": "people", "permeability": "ground"},
        shape=(37, 139),
    ),
    "movers-attracted-crowded": movers(300, NEAR | {"share": 0.7, "attraction": "people"}),
    "network": case(
        {"capacity": 100, "movement": (FAR | {"share": 0.5, "network": NETWORK},)},
        dispersal=(NEAR, FAR | {"share": 0.3, "network": NETWORK | {"directed": True}}),
        grid={"crs": "EPSG:5070", "cell_size": 100, "bounds": [0, 0, 26300, 7100]},
    ),
    "links": case(
        {"capacity": 100, "movement": ({"share": 0.5, "links": {"file": "shipments.csv"}},)},
        dispersal=(NEAR, {"share": 0.5, "links": {"file": "shipments.csv"}}),
    ),
    "seasons": case(
        {
            "survival": {"value": "warmth", "per": "1 year"},
            "fecundity": {"monthly": [0, 0.5, 2, 1, 0, 1.5, 9, 9, 9, 9, 9, 9]},
            "cell_survival": {"value": "moisture", "months": [2], "otherwise": 1},
        },
        time=MONTHS,
    ),
    "changing-layers": case(
        {"capacity": (60, "thinning"), "establishment": "weather"}, time=MONTHS, shape=(37, 139)
    ),
    "changing-layers-stages": case(
        STAGED | {"capacity": (60, "thinning"), "stages": SEI}, time=MONTHS, shape=(37, 139)
    ),
    "several-dates-a-step": case(
        {
            "capacity": (60, "thinning"),
            "fecundity": {"value": (2, "weather"), "months": [2, 3, 6], "otherwise": 0}
            | {"per": "1 month"},
            "survival": {"value": "weather", "per": "1 year"},
            "cell_survival": {"value": "moisture", "months": [2], "otherwise": 1}
            | {"over_step": "min"},
        },
        time=MONTHS | {"step_length": "2 months"},
        shape=(37, 139),
    ),
    "coarse-layers": case(CLIMATE, grid={"like": "cover"}, time=MONTHS),
    "coarse-layers-ensemble": case(
        CLIMATE, (37, 139), grid={"like": "cover"}, time=MONTHS, replicates=20
    ),
    "coarse-layers-outbreak": outbreak(
        {"survival": "cover", "fecundity": (4, "climate"), "establishment": "climate"},
        grid={"like": "cover"},
        time=MONTHS,
    ),
    "outbreak-windows": outbreak(dispersal=(WINDY,), analysis={"window": 21}),
    "outbreak-windows-stages": outbreak(
        STAGED | {"stages": SEED_BANK, "capacity": 900}, dispersal=(NEAR,), analysis={"window": 65}
    ),
    "window-1": case(analysis={"window": 1, "levels": [7]}),
    "window-33": case(analysis={"window": 33}, edge="wrap"),
    "window-255": case({"capacity": (900, "cover")}, analysis={"window": 255}),
}

SURVEY = {"every": 1, "where": "warmth", "detect": 0.004, "cost_per_ha": 0.1}
CULL = {"where": "detected", "buffer": 250, "every": 2, "kill": 0.7, "cost_per_ha": 3}
FELL = {"where": "moisture", "at_steps": [0, 3], "remove_hosts": 0.3, "cost_per_ha": 0.2}
SPRAY = {"path": ((50, 50), (9000, 3000)), "radius": 900, "every": 3, "protect_steps": 2}
APPRAISED = {
    "zones": {
        "county": {"layer": "start", "by_code": True},
        "cordon": {"layer": "people", "quarantine": True},
    },
    "impacts": {
        "timber": {"value": (2.5, "warmth"), "discount": 0.03},
        "views": {"value": 7, "of": "occupancy"},
    },
}


def managed(population=None, cull=None, start=case, **settings):
    """A budget that runs out among the cells of a cull, unless the outbreak is small."""
    plan = {
        "surveys": (SURVEY,),
        "treatments": (CULL | (cull or {}), FELL, SPRAY | {"where": 0.8}),
        "budget": {"per_step": 3000},
    }
    return start(population, **plan | APPRAISED | settings)


SIGHTINGS = (
    {"layer": "start", "step": [1, 4], "detect": (0.05, "warmth"), "cumulative": True},
    {"layer": "people", "step": 6, "stages": "nymph", "surveyed": "ground"},
)
ENSEMBLES = {
    "ensemble": case(shape=(37, 139), replicates=40, output={"every": 4}),
    "ensemble-listed": case(shape=(37, 139), replicates=3, output={"every": 0}),
    "ensemble-vague-records": case(
        shape=(37, 139),
        replicates=40,
        introductions=(
            {"records": "records.csv"},
            {"records": "records.csv", "radius": 250, "rate": 2, "step": 2},
        ),
    ),
    "ensemble-observed": case(
        STAGED | {"stages": INSECT}, (37, 139), replicates=9, observations=SIGHTINGS
    ),
}

MANAGEMENT = {
    "managed": managed(),
    "managed-outliers": managed(cull={"priority": "outliers"}, edge="wrap"),
    "managed-front": managed(cull={"priority": "front"}, cell=(100, 60)),
    "managed-by-layer": managed(cull={"priority": "warmth", "where": ("detected", "moisture")}),
    "managed-at-random": managed(cull={"priority": "random", "buffer": None}),
    "managed-occupancy": managed(OCCUPANCY, surveys=(SURVEY | {"detect": 0.1},)),
    "managed-16-bits": managed({"capacity": (900, "cover")}, bits=16),
    "managed-free": managed(FREE),
    "managed-stages": managed(STAGED | {"stages": INSECT}, {"stages": ["egg", "adult"]}),
    "managed-yearly": managed(time=MONTHS, budget={"per_year": 5000, "year_starts": 4}),
    "managed-dates": managed(
        time={"start": "2021-07-01", "steps": 3, "step_length": "1 year"},
        surveys=(SURVEY | {"every": None, "months": [3, 8, 9]},),
        treatments=(
            CULL | {"every": None, "dates": ["2021-08-05", "2021-08-05", "2022-04-01"]},
            FELL | {"at_steps": [2, 2]},
            CULL | {"every": None, "months": [5, 10]},
        ),
        budget={"per_year": 9000},
    ),
    "managed-extremes": managed(
        budget={"per_step": 1e25},
        impacts={"steep": {"value": (1e-3, *["start"] * 6, *["warmth"] * 12)}},
    ),
    "managed-unlimited": managed(budget=None, shape=(33, 129)),
    "managed-ensemble": managed(shape=(37, 139), replicates=9),
    "managed-outbreak": managed(
        start=outbreak,
        cull={"buffer": 4000, "kill": 0.2, "cost_per_ha": 0.5},
        surveys=({"every": 1, "detect": 0.2},),
    ),
}


def odd_shapes():
    """Every shape as plain occupancy, and under both edges with the rules taking turns."""
    rules = [
        {},
        STAGED | {"stages": INSECT},
        {"capacity": 1000, "movement": (NEIGHBOURS | {"share": 0.3},)},
        FREE,
        {"capacity": 1, "survival": 0.99},
    ]
    for shape in SHAPES:
        population = {"capacity": 1, "survival": 0.99}
        yield (
            f"{shape[0]}x{shape[1]}-occupancy",
            case(population, shape, dispersal=(SEVEN_BY_SEVEN,)),
        )
    for number, (shape, edge) in enumerate((s, e) for s in SHAPES for e in ("absorbing", "wrap")):
        yield (
            f"{shape[0]}x{shape[1]}-{edge}",
            case(
                rules[number % len(rules)],
                shape,
                edge,
                dispersal=(NEAR, WINDY | {"share": 0.3}, WIDE | {"share": 0.1}),
                analysis=WINDOWS,
            ),
        )


def with_both_generators(cases):
    return {
        f"{name}-{rng}": replace(each, settings=each.settings | {"rng": rng})
        for name, each in cases.items()
        for rng in ("philox", "xorwow")
    }


CASES = with_both_generators(FEATURES | ENSEMBLES | MANAGEMENT | dict(odd_shapes()))
