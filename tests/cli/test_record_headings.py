"""Species, dates, uncertainty and zones under any heading, and names that nearly match."""

import math

import pytest

from support.sightings import GRID, refusal, scenario, start, write

AEDES = "Aedes albopictus"


@pytest.mark.parametrize(
    ("table", "species"),
    [
        ("Pest|Spotted lanternfly|Emerald ash borer", "spotted lanternfly"),
        ("Target species|SLF|EAB", "SLF"),
        ("SPP_CODE|541|972", "541"),
        ("espèce|frelon asiatique|frelon européen", "frelon asiatique"),
        ("what|Lycorma delicatula|Agrilus planipennis", "Lycorma delicatula"),
        ("host,what|Acer rubrum,Aedes albopictus|Acer rubrum,Aedes aegypti", AEDES),
        ("species|Asian longhorned beetle|Asian longhorned tick", "Asian long-horned beetle"),
        ("Species|Eurasian Water Milfoil|Eurasian Water Chestnut", "Eurasian Water Milfoil"),
        ("Genus,Species|Lonicera,japonica|Reynoutria,japonica", "Lonicera japonica"),
        ("genus,specificEpithet|Aedes,albopictus|Aedes,aegypti", AEDES),
        ("Invasive plant|kudzu|privet", "kudzu"),
        ("Plant species,Pest|Acer rubrum,SLF|Acer rubrum,EAB", "SLF"),
        ("catch|AEDES ALBOPICTUS|AEDES AEGYPTI", AEDES),
        ("species|St. Johns wort|St. Johns beetle", "St. Johns wort"),
        ("genus|Aedes|Culex", "Aedes"),
        ("species|Vinca minor|Vinca major", "Vinca minor"),
    ],
)
def test_several_species_are_refused_until_one_is_chosen(kudzu, table, species):
    assert "several species" in refusal(kudzu, table)
    assert start(kudzu, table, species=species) == [1, 0]
    assert start(kudzu, table, columns={"species": ""}) == [1, 1]


@pytest.mark.parametrize(
    "table",
    [
        "host|Acer rubrum|Ailanthus altissima",
        "how|Camera trap|Visual survey",
        "where|Urban area|Private garden",
        "Disease|mild|severe",
        "common_name|Spotted lanternfly|spotted Lanternfly (adult)",
        "organismID|a17|b4",
        "species|Procyon lotor|Procyon lotor hernandezii|Procyon lotor (Linnaeus)",
        "species|Acer negundo|Acer negundo californicum|Acer negundo L.",
        "species|Spotted lanternfly adult|Spotted lanternfly nymph",
        "Genus,Species|Aedes,albopictus|Aedes,Aedes albopictus",
    ],
)
def test_other_names_are_no_second_species(kudzu, table):
    assert set(start(kudzu, table)) == {1}


def test_an_abbreviated_genus_counts_unless_it_could_be_another(kudzu):
    table = f"species|Ae. albopictus|{AEDES}|A.albopictus|Ae. aegypti"
    assert start(kudzu, table, species=AEDES) == [1, 1, 1, 0]
    table = "species|Lonicera japonica|L. japonica|Lespedeza japonica"
    assert "may be meant" in refusal(kudzu, table, species="Lonicera japonica")


@pytest.mark.parametrize(
    ("right", "slip"),
    [
        (AEDES, "Aedes albopictis"),
        ("Procyon lotor", "Procyon lotr"),
        ("raccoon", "racoon"),
        (AEDES, "albopictus"),
    ],
)
def test_a_misspelt_species_is_refused_until_it_is_explained(kudzu, right, slip):
    table = f"species|{right}|{slip}"
    assert slip in refusal(kudzu, table, species=right)
    assert start(kudzu, table, species=right, synonyms=[slip]) == [1, 1]
    assert start(kudzu, table, species=right, distinct=[slip]) == [1, 0]


@pytest.mark.parametrize(
    ("right", "slip"),
    [("Pennsylvania", "Pensilvania"), ("Ohio", "Ohoi"), ("Québec", "Quebec"), ("Oregon", "Oregan")],
)
def test_a_misspelt_value_is_refused_until_it_is_explained(kudzu, right, slip):
    table = f"state|{right}|{slip}"
    assert slip in refusal(kudzu, table, filter={"state": [right]})
    assert start(kudzu, table, filter={"state": [right]}, distinct=[slip]) == [1, 0]


@pytest.mark.parametrize(
    "pair",
    [
        *("2020|2021", "plot 12|plot 13", "Site A|Site B", "AEALB|AEALP", "male|female"),
        *("Iceland|Ireland", "Gambia|Zambia", "Austria|Australia", "North Dakota|South Dakota"),
        *("Northeastern|Northwestern", "Zone II|Zone III"),
    ],
)
def test_real_neighbours_are_no_misspellings(kudzu, pair):
    assert start(kudzu, f"part|{pair}", filter={"part": [pair.split("|")[0]]}) == [1, 0]


@pytest.mark.parametrize(
    "table",
    [
        "Timestamp|2020-03-01T10:00:00Z|2021-03-01T10:00:00Z",
        "Inspected on,modified|1 Mar 2020,2024-01-01|1 Mar 2021,2024-01-01",
        "Yr|2020|2021",
        "Month|2020-03|2021-03",
        "SAMPLE_DT,time|20200301,10:30|20210301,11:00",
    ],
)
def test_dates_are_found_by_their_content(kudzu, table):
    assert start(kudzu, table, until="2020") == [1, 0]


def run_for_years(kudzu, every=1):
    settings = {
        "grid": GRID,
        "time": {"start": "2020", "steps": 4, "step_length": "1 year"},
        "introductions": ({"row": 0, "col": 0}, {"row": 0, "col": 1, "step": 3}),
        "output": {"every": every},
    }
    kudzu.run(kudzu.scenario(settings))


def test_compare_takes_the_year_of_such_dates_or_asks(kudzu):
    run_for_years(kudzu)
    write(kudzu, "Observed|2020-03-01")
    assert kudzu.json("compare", "result.h5", "seen.csv")["false_alarms"] == 0
    for table in ("created_date|2020-03-01", "set,emptied|2020-03-01,2021-03-01", "when|2020"):
        write(kudzu, table)
        assert "--column date=" in kudzu.refused("compare", "result.h5", "seen.csv")
    assert kudzu.json("compare", "result.h5", "seen.csv", "--column", "date=")["false_alarms"] == 1


def test_the_step_that_compare_offers_can_be_taken(kudzu):
    run_for_years(kudzu, every=2)
    write(kudzu, "date|2022-03-01")
    compare = ("compare", "result.h5", "seen.csv")
    assert "--step and --until 2022-03-01" in kudzu.refused(*compare)
    assert "a later --step" in kudzu.refused(*compare, "--step", "2")
    assert kudzu.json(*compare, "--step", "2", "--until", "2022-03-01")["hits"] == 1


def exact_records(kudzu, table, *flags):
    """How many are evidence for a cell of 100 m."""
    write(kudzu, table)
    scores = kudzu.json("compare", "result.h5", "seen.csv", *flags)
    return scores["hits"] + scores["misses"]


@pytest.mark.parametrize(
    "table",
    [
        "Accuracy (m)|99|101",
        "GPS error (ft)|320|335",
        "Coordinate precision (km)|0.09|0.11",
        "gpsaccuracy_m|99|101",
        "horizontal_accuracy|99|101",
        "Precision|±5 m|1km",
        f"coordinatePrecision|{190 / 111200 / math.sqrt(2):.6f}|{210 / 111200 / math.sqrt(2):.6f}",
        "coordinateUncertaintyInMeters,coordinatePrecision|30,0.1|,0.1",
        "Vertical accuracy (m),Accuracy (m)|500,5|5,500",
    ],
)
def test_uncertainty_is_read_in_its_unit(kudzu, table):
    run_for_years(kudzu)
    assert exact_records(kudzu, table) == 1
    assert exact_records(kudzu, table, "--column", "uncertainty=") == 2


def test_an_uncertainty_without_a_unit_is_refused_where_it_matters(kudzu):
    run_for_years(kudzu)
    assert exact_records(kudzu, "accuracy|5|30") == 2
    assert "has no unit" in refusal(kudzu, "accuracy|5|8000")
    assert "has no unit" in refusal(kudzu, "precision|0.01|0.1")
    assert exact_records(kudzu, "accuracy|5|8000", "--column", "uncertainty=accuracy") == 1


@pytest.mark.parametrize("header", ["Easting,Northing,UTM Zone", "UTM_E,UTM_N,Zone"])
def test_a_zone_must_be_the_grids_or_be_stated(kudzu, header):
    grid = {"crs": "EPSG:32618", "cell_size": 1000, "bounds": [400e3, 4500e3, 420e3, 4520e3]}
    (kudzu.folder / "seen.csv").write_text(f"{header}\n402500,4510500,18T\n")
    assert kudzu.simulate(scenario(kudzu, grid))["abundance"][0, 9, 2] == 1
    (kudzu.folder / "seen.csv").write_text(f"{header}\n402500,4510500,17T\n")
    assert "EPSG:32617" in kudzu.refused("check", scenario(kudzu, grid))


def test_the_remedy_for_an_outlying_count_keeps_the_blanks(kudzu):
    table = "count|1||3|X|600|50000|4000000"
    assert "{ count = { max = 49999; blank = true; }; }" in refusal(kudzu, table)
    bounds = {"max": 49999, "blank": True}
    assert start(kudzu, table, filter={"count": bounds}) == [1, 1, 3, 1, 600, 0, 0]
    assert start(kudzu, table, filter={"count": {"max": 49999}}) == [1, 0, 3, 0, 600, 0, 0]
    flags = ("--filter", "count<=49999", "--filter", "count=")
    assert kudzu.json("compare", "result.h5", "seen.csv", *flags)["misses"] == 2
