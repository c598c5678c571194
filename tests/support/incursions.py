"""A pest that may be in a single cell, for tests of freedom and of stopping rules."""

CULL = {"where": "detected", "every": 1, "kill": 1}


def incursion(prior=0.5, count=1, detect=0.5, steps=6, **changes):
    """It is there with the chance `prior`, neither breeds nor dies, and is surveyed each step."""
    return {
        "seed": 7,
        "replicates": 4000,
        "grid": {"rows": 1, "cols": 1, "cell_size": 100},
        "time": {"steps": steps},
        "population": {"competition": "none"},
        "introductions": ({"fraction": prior, "count": count},),
        "surveys": ({"every": 1, "detect": detect},),
        "output": {"maps": False},
    } | changes


def campaign(**changes):
    """Small outbreaks on several tiles, of which a cull ends some. Many need clear runs."""
    return {
        "seed": 7,
        "replicates": 60,
        "grid": {"rows": 40, "cols": 140, "cell_size": 100},
        "time": {"steps": 10},
        "population": {"capacity": 20, "survival": 0.8, "fecundity": 0.4},
        "dispersal": ({"kernel": "exponential", "scale": 120},),
        "introductions": ({"fraction": 0.0004, "count": 2},),
        "surveys": ({"every": 1, "detect": 0.2, "cost_per_ha": 0.01},),
        "treatments": (CULL | {"buffer": 300, "kill": 0.9, "cost_per_ha": 1},),
        "budget": {"per_step": 120},
    } | changes
