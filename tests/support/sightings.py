"""Small tables of sightings, whose row i lies in cell i of a grid of one row."""

GRID = {"rows": 1, "cols": 8, "cell_size": 100}


def write(kudzu, table):
    """`table` has a bar between its rows, and no coordinates."""
    header, *rows = table.split("|")
    lines = [f"x,y,{header}", *(f"{100 * i + 50},50,{row}" for i, row in enumerate(rows))]
    (kudzu.folder / "seen.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return len(rows)


def scenario(kudzu, grid=GRID, **keys):
    settings = {"grid": grid, "time": {"steps": 0}, "population": {"competition": "none"}}
    return kudzu.scenario(settings | {"introductions": ({"records": "seen.csv"} | keys,)})


def start(kudzu, table, **keys):
    rows = write(kudzu, table)
    return kudzu.simulate(scenario(kudzu, **keys))["abundance"][0, 0, :rows].tolist()


def refusal(kudzu, table, **keys):
    write(kudzu, table)
    return kudzu.refused("check", scenario(kudzu, **keys))
