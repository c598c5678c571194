"""A small scenario for tests of the commands."""


def outbreak(**changes):
    """Six steps from one cell of a small map; each keyword replaces a whole group."""
    return {
        "name": "small",
        "grid": {"rows": 12, "cols": 17, "cell_size": 100},
        "time": {"steps": 6},
        "population": {"capacity": 20, "fecundity": 1.5},
        "dispersal": ({"kernel": "exponential", "scale": 80},),
        "introductions": ({"row": 4, "col": 9, "count": 5},),
    } | changes


def mostly_failing():
    """A lone founder: most replicates die out, and the rest grow large enough to lift the mean."""
    return outbreak(
        replicates=200,
        time={"steps": 30},
        population={"capacity": 20, "survival": 0.2, "fecundity": 1.0},
        introductions=({"row": 4, "col": 9, "count": 1},),
    )
