"""Observations with `regions`."""

import numpy as np
import pytest

from support.studies import write_map

# Six regions of 4 x 5 cells, and a column of sea.
CODES = np.hstack([np.kron([[1, 2, 3], [4, 5, 6]], np.ones((4, 5))), np.zeros((8, 1))])
NAMES = ((1, "Ash"), (2, "Birch"), (3, "Cedar"), (4, "Elm"), (5, "Fir"), (6, "Oak"))


def observed(kudzu, table=None, **entry):
    """Nothing spreads. Ash starts invaded, and Birch gets 2 individuals in each of 2 cells."""
    if table:
        (kudzu.folder / "seen.csv").write_text(table)
    source = {"records": "seen.csv"} if table else {}
    return {
        "time": {"start": "2020-01-01", "steps": 2, "step_length": "1 year"},
        "layers": {"counties": write_map(kudzu.folder / "c.asc", CODES) | {"names": NAMES}},
        "population": {"capacity": 10},
        "introductions": (
            {"row": 0, "col": 0},
            {"row": 0, "col": 5, "count": 2, "step": 1},
            {"row": 3, "col": 9, "count": 2, "step": 1},
        ),
        "observations": ({"regions": "counties", "date": ["2020", "2021"]} | source | entry,),
    }


def by_region(values):
    assert all(len(np.unique(values[code == CODES])) == 1 for code in range(1, 7))
    return [values[code == CODES][0] for code in range(1, 7)]


TABLES = {
    "names": "County,First year\nash,2015\nBIRCH,2020\nCedar,2021\nElm,Inf\n",
    "loose": "County,First detected\nAsh County,2015\nBírch,2020\nCo. Cédar,2021\nElm,\n",
    "codes": "year;county code\n2015;1\n2020;2\n2021;3\n",
    "points": "x,y,year\n50,750,2015\n550,750,2020\n650,750,2020\n1450,450,2021\n",
}


@pytest.mark.parametrize("form", TABLES)
def test_a_region_counts_once_from_its_first_year(kudzu, form):
    result = kudzu.simulate(observed(kudzu, TABLES[form]))
    assert by_region(result["observed_0"]) == [1, 1, 0, 0, 0, 0]
    assert by_region(result["observed_1"]) == [1, 1, 1, 0, 0, 0]
    assert (result["observed_1"][CODES == 0] == 255).all()
    assert by_region(result["predicted_1"]) == [1, 1, 0, 0, 0, 0]
    table = [result[f"score_{name}"][1, 0] for name in ("hits", "misses", "correct_absences")]
    assert table == [1, 1, 3]


@pytest.mark.optimised
@pytest.mark.parametrize(("cumulative", "tries"), [(None, 8), (False, 4)])
def test_any_individual_can_reveal_its_region(kudzu, cumulative, tries):
    settings = observed(kudzu, TABLES["names"], detect=0.1, cumulative=cumulative)
    chance = by_region(kudzu.simulate(settings, "--replicates=2000")["predicted_1"])[1]
    assert chance == pytest.approx(1 - 0.9**tries, abs=0.05)


def test_a_loose_name_must_leave_one_region(kudzu):
    def check(name):
        settings = observed(kudzu, f"county,year\nOak,2015\n{name},2020\n")
        names = "Doña Ana", "Elm County", "Elm City", "Peña", "Péna", "Oak"
        settings["layers"]["counties"]["names"] = tuple(enumerate(names, 1))
        return "check", kudzu.scenario(settings)

    for name in "Dona Ana County", "Elm County", "Peña":
        kudzu(*check(name))
    for name in "Elm", "Pena", "Oak City":
        assert f'"{name}"' in kudzu.refused(*check(name))


def test_bad_regions_are_refused(kudzu):
    misspelt = kudzu.scenario(observed(kudzu, "county,year\nAsh,2015\nBrich,2020\n"))
    assert '"Brich" (nearest: `Birch`)' in kudzu.refused("check", misspelt)
    counted = kudzu.scenario(observed(kudzu, TABLES["names"], counts=True))
    assert "cannot have `counts`" in kudzu.refused("check", counted)
