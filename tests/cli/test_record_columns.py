"""What the columns of a table of sightings mean. Row i of a table lies in cell i of one line."""

import numpy as np
import pytest
from osgeo import osr

from support.sightings import GRID, refusal, scenario, start, write

BRITAIN = {"crs": "EPSG:27700", "cell_size": 1000, "bounds": [380_000, 200_000, 460_000, 280_000]}


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("RESULT|DETECTED|NOT DETECTED|not_detected", [1, 0, 0]),
        ("EAB|Positive|Negative|None found|no beetles seen|-ve", [1, 0, 0, 0, 0]),
        ("Befund|nachgewiesen|nicht nachgewiesen", [1, 0]),
        ("Trap result|+|-", [1, 0]),
        ("Found?|Y|N|", [1, 0, 0]),
        ("site_positive|1|0", [1, 0]),
        ("water_sample|detected|not detected", [1, 0]),
        ("RESULT,status|DETECTED,complete|NOT DETECTED,complete", [1, 0]),
        ("occurrenceStatus|http://rs.tdwg.org/x/present|http://rs.tdwg.org/x/absent", [1, 0]),
        ("organismQuantity,organismQuantityType|3,individuals|40,% cover|0,% cover", [3, 1, 0]),
        ("Presence/Absence|P|A", [1, 0]),
        ("not_detected|0|1", [1, 0]),
        ("absent|FALSE|TRUE", [1, 0]),
        ("notes|by the gate|nothing found|", [1, 0, 1]),
        ("percent_cover|12.5|0|<1", [1, 0, 1]),
        ("n_adults|4|0", [4, 0]),
        ("Status|established|collected|failed|extirpated|unknown", [1, 1, 0, 0, 0]),
        ("OccStatus,Status|Detected,Treated|Detected,Eradicated|Undetected,Negative", [1, 0, 0]),
        ("present,count,fate|yes,3,|yes,5,eradicated", [3, 0]),
        ("present,eradicated|1,no|1,yes|1,|1,2019-05-01", [1, 0, 1, 0]),
        ("slf_present,slf_established|TRUE,FALSE|FALSE,FALSE|TRUE,TRUE", [1, 0, 1]),
        ("established|yes|no", [1, 0]),
        ("occurrenceStatus,individualCount|,3|,|,0|ABSENT,|PRESENT,", [3, 1, 0, 0, 1]),
        ("present,count|,2|,|0,", [2, 0, 0]),
        ("verification|Accepted|Unconfirmed|Rejected", [1, 1, 0]),
        ("Individual count|3|1+|2-5|X|c. 20|<10|none|4 adults", [3, 1, 2, 1, 20, 1, 0, 4]),
        ("abundance|Dense|A|absent|None", [1, 1, 0, 0]),
        ("captive_cultivated|false|true", [1, 0]),
        ("Record type|Sighting|Nil return|Zero count|Null record", [1, 0, 0, 0]),
        ("Befund|Befall|kein Befall", [1, 0]),
        ("zeroAbundance|F|T", [1, 0]),
        ("Ct|24.3|Undetermined|No amplification|<LOD", [1, 0, 0, 0]),
        ("copies_per_L|132.5|0", [1, 0]),
        ("CPUE|0.25|0.0", [1, 0]),
        ("N,Positives|30,4|25,0", [4, 0]),
        ("Total,Infected trees|30,4|25,0", [1, 0]),
        ("Lab Status|Positive ID|Negative ID|Unprocessed", [1, 0, 0]),
        ("Trap result|Target found|Target not found", [1, 0]),
        ('status|"Present, no details"|"Absent, pest eradicated"|"Absent, invalid"', [1, 0, 0]),
        ("n_adults,n_nymphs|5,0|2,12|0,0", [5, 14, 0]),
        ("adults,males,females,juveniles|5,2,3,4|,1,1,1", [9, 3]),
        ("total,males,females|10,2,3|4,0,0|0,0,0", [10, 4, 0]),
        ("Adults,Egg masses|5,2|0,3|0,0", [5, 1, 0]),
        ('count|"1,200"|300|0', [1200, 300, 0]),
        ("OBSERVATION COUNT,ALL SPECIES REPORTED|12,0|X,0|0,1", [12, 1, 0]),
        ("HOW_MANY|5|0", [5, 0]),
        ("# of plants|5|0", [5, 0]),
        ("OccStatus,TargetCnt,NumCollect|Detected,9,2|Detected,7,", [2, 7]),
        ("Flock size|5|12", [5, 12]),
        ("1st instar,2nd instar|5,1|0,2|0,0", [6, 2, 0]),
        ("present,Eradication successful|yes,yes|yes,no", [0, 1]),
        ("status,shaded|Confirmed,no|Not detected,yes", [1, 0]),
        ("Number of plants,Number of visits|5,2|0,3", [5, 0]),
        ("Count of sex or stage|5|3 adults", [5, 3]),
        ("OccStatus,Quantity,NumCollected|Detected,9,2|Detected,,0|Detected,,4", [9, 1, 4]),
        ("date,Eradication year|2018-01-01,2019|2018-01-01,", [0, 1]),
        ("present,eradication_outcome|yes,failed|yes,successful|yes,", [1, 0, 1]),
        ("cultivationStatus|not cultivated|cultivated|escaped from cultivation", [1, 0, 1]),
        (
            "degreeOfEstablishment|established (category C3)|cultivated (category B2)|"
            "http://rs.tdwg.org/dwcdoe/values/d002|http://rs.tdwg.org/dwcdoe/values/d009",
            [1, 0, 0, 1],
        ),
        ("Population|wild|planted", [1, 0]),
        ("basisOfRecord|HUMAN_OBSERVATION|LIVING_SPECIMEN|FOSSIL_SPECIMEN", [1, 0, 0]),
        ("gbifID,degreeOfEstablishment|1,established|2,cultivated|3,", [1, 0, 1]),
    ],
)
def test_only_wild_presences_start(kudzu, table, expected):
    assert start(kudzu, table) == expected


@pytest.mark.parametrize(
    "table",
    [
        "flowers|present|absent|absent",
        "host_present|yes|no|no",
        "elevation,site|0,0|12,1|7,1",
        "state|ND|SD|MN",
        "country|NO|SE|DK",
        "number|1|2|3",
        "hasCoordinate,repatriated|true,true|true,false|true,false",
        "Specimen number,quadrant,stage|7,N,A|31,S,A|12,E,A",
        "site,weather,lifeform|No Name Creek,clear,Not recorded|Mill,clear,tree|Ford,fog,tree",
        "ndvi,bio12|0,800.5|0.4,912|0.7,650",
        "present,shaded,snails|yes,no,0|yes,yes,2|yes,no,0",
        "verified,taxonomicStatus|yes,ACCEPTED|no,SYNONYM|no,DOUBTFUL",
        "treatment|none|failed|sprayed",
        "occurrenceStatus,remarks|PRESENT,no flowers seen|PRESENT,|PRESENT,none",
        "quality_grade,hasSound|research,true|casual,false|casual,false",
    ],
)
def test_columns_about_other_things_are_no_status(kudzu, table):
    assert start(kudzu, table) == [1, 1, 1]


@pytest.mark.parametrize(
    ("table", "cause", "remedy", "expected"),
    [
        ("result|detected|clean", '"clean"', {"absent": "Clean"}, [1, 0]),
        ("EAB|larva|not detected", '"larva"', {"present": "larva"}, [1, 0]),
        ("status|2|1", '"2"', {"present": 2, "absent": 1}, [1, 0]),
        (
            "status|eradication failed|eradicated",
            "failed",
            {"present": "eradication failed"},
            [1, 0],
        ),
        ("EAB|yes|no", "may tell presence", {"columns": {"present": "EAB"}}, [1, 0]),
        ("has_slf|3|0", "may tell presence", {"columns": {"count": "has_slf"}}, [3, 0]),
        ("shaded|1|0", "may tell presence", {"columns": {"present": ""}}, [1, 1]),
        (
            "contents|beetle|empty",
            "may tell presence",
            {"present": "beetle", "absent": "empty"},
            [1, 0],
        ),
        ("EAB|present|", "is blank here", {"absent": ""}, [1, 0]),
        ("notes|big|no beetles found", "may be an absence", {"absent": "no beetles found"}, [1, 0]),
        (
            "seen,lab|yes,positive|yes,negative",
            "an absence",
            {"columns": {"present": "lab"}},
            [1, 0],
        ),
        ("present,count|1,2|1,0", "an absence", {"columns": {"count": ""}}, [1, 1]),
        ("total,quantity|2,7|0,0", "could both", {"columns": {"count": "quantity"}}, [7, 0]),
        ("SLF|Yes|No|Not surveyed", "may tell", {"columns": {"present": "SLF"}}, [1, 0, 0]),
        ("SLF|N|N", "may tell", {"columns": {"present": ""}}, [1, 1]),
        ("description|Site: a<br>Found: no", "as HTML", {"columns": {"present": ""}}, [1]),
        ("SLF,n|Yes,3|No,10", "may tell", {"columns": {"present": "SLF"}}, [3, 0]),
        ("SLF,count|Yes,3|No,", "may tell", {"columns": {"present": "SLF"}}, [3, 0]),
        ("Status,SLF|Verified,Y|Verified,N", "may tell", {"absent": "N"}, [1, 0]),
        (
            "Status,Moths|Collected,3|Collected,0",
            "may tell",
            {"columns": {"present": "Moths"}},
            [1, 0],
        ),
        ("count,Positives|9,4|9,0", "an absence", {"columns": {"count": "Positives"}}, [4, 0]),
        ("Moths/day|0.5|0", "may tell", {"columns": {"present": "Moths/day"}}, [1, 0]),
        ("Host status|Diseased|Healthy", "may tell", {"absent": "healthy"}, [1, 0]),
        ("seen,Date destroyed|yes,2019-05-01|yes,", "is gone", {"eradicated": "destroyed"}, [0, 1]),
        ("seen,Destroyed|yes,yes|yes,no", "is gone", {"present": "destroyed"}, [1, 1]),
        ("seen,Action|yes,Destroyed|yes,", "is gone", {"eradicated": "destroyed"}, [0, 1]),
        ("Moths|5.0|0.0", "columns.count", {"columns": {"count": "Moths"}}, [5, 0]),
        (
            "Moths|5|0|lost",
            "may tell",
            {"columns": {"count": "Moths"}, "absent": "lost"},
            [5, 0, 0],
        ),
        ("Moths per day|0.5|0", "may tell", {"columns": {"present": "Moths per day"}}, [1, 0]),
        ("Test|23.1|<LOD", "may tell", {"columns": {"present": "Test"}}, [1, 0]),
        ("Tree|Diseased|Healthy", "may tell", {"absent": "healthy"}, [1, 0]),
        ("Trap|Catch|Empty", "may tell", {"absent": "empty"}, [1, 0]),
        ("Bark|Bored|Not bored", "may tell", {"present": "bored", "absent": "not bored"}, [1, 0]),
        (
            "Zebra,Quagga|5,1|0,4|0,0",
            "several add up",
            {"columns": {"count": ["Zebra", "Quagga"]}},
            [6, 4, 0],
        ),
        (
            "Zebra CPUE,Quagga CPUE|0.5,0|0,0.4",
            "an absence",
            {"columns": {"present": "Zebra CPUE"}},
            [1, 0],
        ),
        (
            "present,Nest fate|yes,destroyed|yes,active",
            "`eradicated`",
            {"eradicated": "destroyed", "present": "active"},
            [0, 1],
        ),
        (
            'status|"Present, now eradicated"|present',
            "not known",
            {"eradicated": "present now eradicated"},
            [0, 1],
        ),
        (
            "description|<table><tr><td>Result</td><td>Negative</td></tr></table>",
            "as HTML",
            {"columns": {"present": ""}},
            [1],
        ),
        ("count|2|0-5", "whole number", {"absent": "0-5"}, [2, 0]),
        ("count|2|02-May", "whole number", {"columns": {"count": ""}}, [1, 1]),
        ("species|Aus bus|Cus bus", "several species", {"species": "Aus bus"}, [1, 0]),
        ("species|Aus bus|Aus bus x cus", "several species", {"species": "Aus bus"}, [1, 0]),
        (
            "taxon|Aus bus|Cus bus",
            "synonyms",
            {"species": "Aus bus", "synonyms": "Cus bus"},
            [1, 1],
        ),
    ],
)
def test_what_is_ambiguous_is_refused_until_it_is_settled(kudzu, table, cause, remedy, expected):
    assert cause in refusal(kudzu, table)
    assert start(kudzu, table, **remedy) == expected


def test_a_choice_of_counts_neither_starts_an_absence_nor_loses_a_presence(kudzu):
    table = "n_adults,n_nymphs|5,0|0,12|0,0"
    assert start(kudzu, table, columns={"count": ""}) == [1, 1, 0]
    assert start(kudzu, "count|7|0", columns={"count": ""}) == [1, 0]
    assert "List both" in refusal(kudzu, table, columns={"count": "n_adults"})
    assert start(kudzu, table, columns={"count": "n_adults", "present": "n_adults"}) == [5, 0, 0]
    assert "`n_nymphs`" in refusal(kudzu, table, columns={"count": ["n_adults", "n_nymph"]})


def test_init_writes_the_counts_and_fates_that_it_was_given(kudzu):
    write(kudzu, "a,b,action|1,0,|0,2,|0,0,|3,3,burnt")
    kudzu.raster("map.tif", np.float32([[1] * 8]))
    flags = ["--column=count=a", "--column=count=b", "--eradicated=burnt"]
    kudzu("init", "--habitat=map.tif", "--records=seen.csv", *flags)
    begun = kudzu.simulate(kudzu.folder / "scenario.cfg")["abundance"][0, 0]
    assert np.flatnonzero(begun).tolist() == [0, 1]


def test_a_year_of_eradication_dates_no_sighting(kudzu):
    table = "Seen on,Eradication year|2015-03-01,2019|2015-03-01,2016|2018-03-01,"
    assert start(kudzu, table, until=2017) == [1, 0, 0]


def test_captive_records_are_kept_on_request(kudzu):
    table = "captive_cultivated|false|true"
    assert start(kudzu, table, captive=True) == [1, 1]
    assert start(kudzu, table, filter={"captive_cultivated": True}) == [0, 1]


FATES = """x,y,year,status
50,50,2015,detected
50,50,2018,eradicated
150,50,2015,eradicated
150,50,2016,detected
"""


@pytest.mark.parametrize(
    ("word", "keys", "expected"),
    [
        ("eradicated", {"filter": {"status": "detected"}}, [0, 1]),
        ("eradicated", {"filter": {"status": "detected"}, "until": 2017}, [1, 1]),
        ("eradicated", {"filter": {"year": [2015, 2016]}}, [1, 1]),
        ("burnt", {"eradicated": "burnt"}, [0, 1]),
        ("destroyed", {"absent": "destroyed"}, [0, 1]),
    ],
)
def test_a_fate_holds_under_a_filter_on_the_status_and_in_other_words(kudzu, word, keys, expected):
    (kudzu.folder / "seen.csv").write_text(FATES.replace("eradicated", word))
    assert kudzu.simulate(scenario(kudzu, **keys))["abundance"][0, 0, :2].tolist() == expected


def test_a_later_row_at_the_same_place_ends_a_detection(kudzu):
    (kudzu.folder / "seen.csv").write_text(FATES)
    for keys, expected in [({}, [0, 1]), ({"until": 2017}, [1, 1])]:
        assert kudzu.simulate(scenario(kudzu, **keys))["abundance"][0, 0, :2].tolist() == expected
    result = kudzu.simulate(
        {
            "grid": GRID,
            "time": {"start": "2015-01-01", "steps": 4, "step_length": "1 year"},
            "introductions": ({"row": 0, "col": 7},),
            "observations": (
                {"records": "seen.csv", "date": ["2016", "2018"], "cumulative": True},
            ),
        }
    )
    assert [result[f"observed_{i}"][0, :2].tolist() for i in range(2)] == [[1, 1], [0, 1]]


@pytest.mark.parametrize(
    ("table", "keys", "expected"),
    [
        ("scientificName|Aus bus L.|Aus bus var. cus|A. bus|Aus (Dus) bus", {}, [1, 1, 1, 1]),
        ("species,scientificName|Aus bus,Aus bus|Aus bus,Cus dus", {}, [1, 1]),
        ("scientificName,speciesKey|Aus bus,7|Cus dus,7", {}, [1, 1]),
        (
            "species,scientificName|Aus bus,Aus bus|Aus bus,Cus dus L.|Aus eus,Aus eus",
            {"species": "Cus dus"},
            [1, 1, 0],
        ),
        (
            "species,scientificName|Aus bus,Aus bus|Aus bus,Aus bus \u00d7cus|,Aus bus L. x A. cus",
            {"species": "Aus bus"},
            [1, 0, 0],
        ),
        ("scientificName|Aus \u00d7dus|Aus x dus|Aus bus", {"species": "Aus dus"}, [1, 1, 0]),
        ("scientificName|Aus bus cus|Aus bus dus", {"species": "Aus bus cus"}, [1, 0]),
    ],
)
def test_synonyms_and_subspecies_are_one_species_and_hybrids_are_not(kudzu, table, keys, expected):
    assert start(kudzu, table, **keys) == expected


@pytest.mark.parametrize(
    "table",
    [
        "Start date,Start date year,End date,End date year|2020-03-04,2020,,|2000-01-01,2000,"
        "2024-12-31,2024",
        "year_from,year_to|,2019|2019,2021",
        "date|2019-2020|2000-2024",
        "date|1 May 2020 to 3 May 2020|2020-12-30 10:00 - 2021-01-02 10:00",
    ],
)
def test_a_record_is_known_only_by_the_end_of_its_period(kudzu, table):
    assert start(kudzu, table, until=2020) == [1, 0]


def test_filters_take_bounds_and_refuse_slips(kudzu):
    table = "depth,kind|5,adult|10,larva|10.5,adult|,pupa"
    assert start(kudzu, table, filter={"depth": {"max": 10}}) == [1, 1, 0, 0]
    assert start(kudzu, table, filter={"depth": {"min": 10, "max": 11}}) == [0, 1, 1, 0]
    assert start(kudzu, table, filter={"kind": ["larva", "egg"]}) == [0, 1, 0, 0]
    for asked, cause in [
        ({"kind": "adults"}, "did you mean `adult`"),
        ({"kind": ["adult", "larvae"]}, 'nearly spells as "larvae"'),
        ({"kind": ["adlut", "larva"]}, 'nearly spells as "adlut"'),
        ({"depth": {"min": 11}}, "widen"),
        ({"depth": {"min": 3, "max": 2}}, "in order"),
        ({"kind": {"max": 1}}, "plain number"),
        ({"kind": "larva", "depth": 5}, "no row meets all"),
    ]:
        assert cause in refusal(kudzu, table, filter=asked)
    assert "did you mean `Aus bus`" in refusal(kudzu, "species|Aus bus", species="Aus buss")


def british_cell(lon, lat):
    degrees, target = osr.SpatialReference(), osr.SpatialReference()
    degrees.SetFromUserInput("OGC:CRS84")
    target.SetFromUserInput(BRITAIN["crs"])
    x, y, _ = osr.CoordinateTransformation(degrees, target).TransformPoint(lon, lat)
    return [(BRITAIN["bounds"][3] - y) // 1000, (x - BRITAIN["bounds"][0]) // 1000]


def cells_in_britain(kudzu, text, **keys):
    (kudzu.folder / "seen.csv").write_text(text, encoding="utf-8")
    return np.argwhere(kudzu.simulate(scenario(kudzu, BRITAIN, **keys))["abundance"][0]).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "lat,lon\n52°06'36\"N,1°48'36\"W",
        "lat,lon\nN 52° 6.6\u2032,W 1° 48.6\u2032",
        "lat,lon\n52 06 36,-1 48 36",
        "lat,lon\n52d06m36sN,1d48m36sW",
        "lat;lon\n52,11 N;1,81 W",
        "Latitude (°N),Longitude (°W)\n52.11,1.81",
        "lat_n,lon_w\n52.11,-1.81",
        "lat,N/S,lon,E/W\n52.11,N,1.81,W",
        "lat,lon,hemisphere\n52.11,1.81,West",
        "lat_deg,lat_min,lat_sec,lon_deg,lon_min,lon_sec,lon_dir\n52,6,36,1,48,36,W",
        "lat,lon,aspect\n52.11,-1.81,S",
    ],
)
def test_degrees_however_they_are_written(kudzu, text):
    assert cells_in_britain(kudzu, text) == [british_cell(-1.81, 52.11)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lat,lon\n1.81W,52.11N", "swapped"),
        ("lat,lon,EW\n52.11,-1.81,E", "contradicts"),
        ("lat,lon,EW\n52.11,1.81,W\n52.11,1.81,", "names no hemisphere"),
        (
            "lat,lon\n52.11,-1.81\n" + "-1.81,52.11\n" * 3,
            "but 3 with longitude and latitude swapped",
        ),
        ("easting,northing,utm_zone\n400000,250000,30U\n400000,250000,31U", "in zone 30"),
    ],
)
def test_places_that_contradict_themselves_are_refused(kudzu, text, cause):
    (kudzu.folder / "seen.csv").write_text(text)
    assert cause in kudzu.refused("check", scenario(kudzu, BRITAIN))


def test_private_coordinates_change_nothing_unless_asked_for(kudzu):
    header = "latitude,longitude,private_latitude,private_longitude,coordinates_obscured\n"
    public = cells_in_britain(kudzu, header + "52.05,-1.65,,,true")
    private = header + "52.05,-1.65,52.1103,-1.7907,true"
    assert cells_in_britain(kudzu, private) == public
    assert b"52.1103" not in (kudzu.folder / "result.h5").read_bytes()
    asked = cells_in_britain(kudzu, private, private_coordinates=True)
    assert asked == [british_cell(-1.7907, 52.1103)] != public


def test_compare_and_init_take_the_same_choices(kudzu):
    write(kudzu, "result,depth|live,1|clean,1|live,9|detected,2")
    kudzu.raster("map.tif", np.float32([[1, 1, 1, 0, 0, 0, 0, 0]]))
    flags = ["--present=live", "--absent=clean", "--filter=depth<=5"]
    for command in (
        ["compare", "map.tif", "seen.csv"],
        ["init", "--habitat=map.tif", "--records=seen.csv"],
    ):
        assert "--present" in kudzu.refused(*command)
    scores = kudzu.json("compare", "map.tif", "seen.csv", *flags)
    assert (scores["hits"], scores["misses"]) == (1, 1)
    kudzu("init", "--habitat=map.tif", "--records=seen.csv", *flags)
    begun = kudzu.simulate(kudzu.folder / "scenario.cfg")["abundance"][0, 0]
    assert np.flatnonzero(begun).tolist() == [0, 3]


def test_an_uncertainty_may_be_unknown_or_have_a_unit(kudzu):
    write(kudzu, "coordinate_uncertainty|unknown|5 m")
    assert kudzu.simulate(scenario(kudzu))["abundance"][0, 0, :2].tolist() == [1, 1]
