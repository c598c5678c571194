"""kudzu report, opened in a real browser that has no network."""

import base64
import hashlib
import io
import re
import shutil

import h5py
import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from support.driver import read_result
from support.forecast_result import write_forecast
from support.incursions import CULL, incursion
from support.outbreaks import mostly_failing, outbreak
from support.pictures import assert_stronger_with_chance
from support.studies import FECUNDITY, one_pest, study

YEARS = {"start": "2020-01-01", "end": "2025-12-31", "step_length": "1 year"}


@pytest.fixture(scope="module")
def browser():
    driver = shutil.which("chromedriver")
    if not driver:
        pytest.skip("needs Chromium and its chromedriver")
    options = webdriver.ChromeOptions()
    # Its sandbox does not start under root, as in a container.
    for flag in ["--headless=new", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(flag)
    options.add_argument("--disable-dev-shm-usage")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(driver), options=options) as chromium:
        yield chromium


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        browser.get(path.as_uri())
        WebDriverWait(browser, 30, 0.05).until(lambda _: self.all("body[data-ready]"))

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.innerText)"
        return self.browser.execute_script(script, selector)

    def colours(self, selector):
        """A canvas as rows x cols x RGB."""
        url = self.browser.execute_script(
            f"return document.querySelector('{selector}').toDataURL()"
        )
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))))[..., :3]

    def invaded(self, selector):
        """Every colour of an invasion is lighter than any of its habitat."""
        return self.colours(selector).max(axis=2) > 150

    def hover(self, selector, row, col):
        """What a map says of a pixel."""
        return self.browser.execute_script(
            "const [selector, row, col] = arguments, canvas = document.querySelector(selector);"
            "const box = canvas.getBoundingClientRect(), size = box.width / canvas.width;"
            "canvas.dispatchEvent(new PointerEvent('pointermove', { bubbles: true,"
            "  clientX: box.left + (col + 0.5) * size, clientY: box.top + (row + 0.5) * size }));"
            "return canvas.parentNode.title",
            selector,
            int(row),
            int(col),
        )

    def fills_one_sheet(self):
        """Whether page one, printed alone on Letter and on A4, takes a single sheet."""
        self.browser.execute_script(
            "document.querySelectorAll('.ends-page ~ *, footer').forEach((node) => node.remove())"
        )
        papers = [{"paperWidth": w, "paperHeight": h} for w, h in ((8.5, 11), (8.27, 11.69))]
        files = [self.browser.execute_cdp_cmd("Page.printToPDF", paper) for paper in papers]
        sheets = [re.findall(rb"/Type /Page\b", base64.b64decode(file["data"])) for file in files]
        return [len(each) for each in sheets] == [1, 1]

    def choose_everything(self):
        self.browser.execute_script(
            "for (const menu of document.querySelectorAll('select'))"
            "  for (const { value } of menu.options) {"
            "    menu.value = value; menu.dispatchEvent(new Event('change')); }"
        )


@pytest.fixture
def report(kudzu, browser):
    """Opens the report of some results. The test fails if the console says anything."""

    def opened(*results):
        kudzu("report", *results, "-o", "report.html", "--overwrite")
        return Page(browser, kudzu.folder / "report.html")

    yield opened
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    text = browser.execute_script("return document.querySelector('main').innerHTML")
    assert not [word for word in ["NaN", "undefined", "Infinity", "null"] if word in text]


def test_a_design_shows_its_sites_and_says_what_they_gain(kudzu, report):
    design = {"traps": 5, "detect": 0.02, "every": 2, "known": "early", "validate": "late"}
    found = kudzu.json("design", kudzu.scenario(study(kudzu.folder, design=design)), "-o", "a.csv")
    page = report("a-design.h5")
    advice = page.texts(".finding")[0]
    assert "Set 5 traps" in advice
    assert f"{100 * found['score']['design']:.3g}%" in advice
    assert len(page.all(".sites circle")) == 5
    assert page.texts(".placements td:last-child")[0] == f"{found['validated']['design']:g}"
    assert page.fills_one_sheet()


def test_maps_follow_the_slider_and_the_inputs_are_listed(kudzu, report):
    hosts = kudzu.raster("hosts.tif", np.arange(12 * 17).reshape(12, 17) % 20 + 5)
    settings = outbreak(
        grid={"like": "hosts"},
        time=YEARS,
        layers={"hosts": {"file": "hosts.tif"}},
        population={"capacity": "hosts", "fecundity": 1.5},
        analysis={"window": 3, "levels": [0, 5]},
    )
    result = read_result(kudzu.run(settings))
    page = report("result.h5")
    assert f"{result['total'][0, -1]:,}" in page.texts("#summary b")
    assert "individuals at the end" in page.texts("#summary")[0]
    assert hashlib.sha256(hosts.read_bytes()).hexdigest() in page.texts("#record code")
    assert "fecundity" in page.texts("#record pre")[0]
    for keys, step in [("", 6), (Keys.HOME + Keys.RIGHT * 2, 2)]:
        page.all("#time")[0].send_keys(keys)
        assert page.texts("#now") == [f"1 Jan {2020 + step}"]
        occupied = result["abundance"][step] > 0
        np.testing.assert_array_equal(page.invaded("#state canvas"), occupied)
        np.testing.assert_array_equal(page.invaded("#arrival canvas"), occupied)
    page.all("#play")[0].click()
    assert page.texts("#now") != ["1 Jan 2022"]
    page.choose_everything()


def test_spread_rates_are_km_a_year_by_compass_direction(kudzu, report):
    grid = {"rows": 201, "cols": 201, "cell_size": 1000}
    start = ({"row": 100, "col": 100},)
    quarters = YEARS | {"step_length": "3 months"}
    path = kudzu.run(outbreak(grid=grid, time=quarters, introductions=start, dispersal=None))
    # A disc that grows by 2 km a step, with a finger that runs east twice as fast.
    south, east = np.mgrid[-100:101, -100:101]
    arrival = np.ceil(np.hypot(south, east) / 2)
    arrival[100, 100:] = np.ceil(east[100, 100:] / 4)
    with h5py.File(path, "r+") as result:
        result["arrival"][...] = np.where(arrival <= 24, arrival, -1)
        result["occupied"][0] = [(arrival <= step).sum() for step in range(25)]
    page = report(path)
    rates = [float(text) for text in page.texts("#speed td:nth-child(2)")]
    assert page.texts("#speed th")[1] == "km a year"
    assert dict(zip(page.texts("#speed td:first-child"), rates, strict=True)) == pytest.approx(
        dict.fromkeys(["Overall", "North", "North-east", "South-east", "South"], 8)
        | dict.fromkeys(["South-west", "West", "North-west"], 8)
        | {"East": 16},
        abs=0.15,
    )
    assert "East" in page.texts("#summary b")


def test_an_ensemble_shows_bands_and_chances(kudzu, report):
    result = read_result(kudzu.run(outbreak(replicates=40)))
    page = report("result.h5")
    drawn = page.browser.execute_script("return seriesOf(results[0], 'total')")
    np.testing.assert_allclose(drawn["mean"], result["total"].mean(axis=0))
    for key, share in [("q05", 0.05), ("q25", 0.25), ("q75", 0.75), ("q95", 0.95)]:
        np.testing.assert_allclose(drawn["bands"][key], np.quantile(result["total"], share, axis=0))
    assert len(page.all("#plot-total .band")) == 2

    chance = result["probability"][-1]
    assert Select(page.all("#state select")[0]).first_selected_option.text.startswith("Chance")
    np.testing.assert_array_equal(page.invaded("#arrival canvas"), chance >= 0.5)
    assert_stronger_with_chance(page.colours("#state canvas"), chance)
    Select(page.all("#arrival select")[0]).select_by_value("arrival_mean")
    np.testing.assert_array_equal(page.invaded("#arrival canvas"), chance >= 0.5)
    Select(page.all("#state select")[0]).select_by_value("abundance")
    assert page.texts("#state .when") == ["step 6, in the first of 40 runs"]
    page.choose_everything()


def test_an_ensemble_beside_a_single_run_keeps_its_own_maps(kudzu, report):
    chance = read_result(kudzu.run(outbreak(replicates=40), output="many.h5"))["probability"][-1]
    occupied = read_result(kudzu.run(outbreak(), output="one.h5"))["abundance"][-1] > 0
    page = report("one.h5", "many.h5")
    for atlas in "#state", "#arrival":
        np.testing.assert_array_equal(page.invaded(f"{atlas} canvas"), occupied)
    assert_stronger_with_chance(page.colours("#state figure + figure canvas"), chance)
    np.testing.assert_array_equal(page.invaded("#arrival figure + figure canvas"), chance >= 0.5)


def test_the_summary_follows_most_runs(kudzu, report):
    cells = kudzu.simulate(mostly_failing())["occupied"]
    shrinks = np.mean(cells[:, -1] < cells[:, 0])
    page = report("result.h5")
    assert (
        f"area shrinks in {100 * shrinks:.3g}% of 200 simulated runs" in page.texts(".summary p")[0]
    )
    assert page.texts("#summary b")[0] == "0 km²"


def test_an_occupancy_model_counts_cells(kudzu, report):
    start = ({"row": 4, "col": 9},)
    kudzu.run(outbreak(population={"capacity": 1, "fecundity": 1.5}, introductions=start))
    summary = report("result.h5").texts("#summary")[0]
    assert "cells occupied at the end" in summary
    assert "individuals" not in summary


def jumping(concentration=0, **changes):
    """Long jumps give each replicate a fastest direction of its own."""
    near = {"kernel": "exponential", "scale": 120, "toward": "E", "concentration": concentration}
    return outbreak(
        grid={"rows": 81, "cols": 81, "cell_size": 100},
        time={"steps": 14},
        dispersal=(near, {"kernel": "cauchy", "scale": 1000, "share": 0.002}),
        introductions=({"row": 40, "col": 40, "count": 10},),
        **changes,
    )


def test_a_fastest_front_is_named_only_where_there_is_one(kudzu, report):
    runs = [jumping(seed=seed, replicates=count) for seed in (1, 2, 3) for count in (1, 30)]
    runs.append(jumping(2, replicates=30))
    page = report(*[kudzu.run(run, output=f"{i}.h5") for i, run in enumerate(runs)])
    named = ["fastest front" in text for text in page.texts(".summary")]
    assert named == [False] * 6 + [True]
    assert page.texts("#summary b")[-1] == "East"
    rates = np.array(page.texts("#speed td:nth-child(2)"), float).reshape(7, 9)[1::2, 1:]
    np.testing.assert_allclose(rates, np.median(rates), rtol=0.25)


def test_a_median_that_was_rounded_to_snapshots_gives_the_same_rates(kudzu, report):
    """As 0.1.0 stored it."""
    exact = kudzu.run(jumping(replicates=30, output={"every": 7}), output="exact.h5")
    rounded = shutil.copy(exact, kudzu.folder / "rounded.h5")
    with h5py.File(rounded, "r+") as result:
        median = result["arrival_median"]
        median[...] = np.where(median[...] < 0, -1, np.round(median[...] / 7) * 7)
        said = b"step by which 50% of replicates arrive, or -1 if fewer do"
        median.attrs["long_name"] = np.bytes_(said)
    page = report(exact, rounded)
    rates = np.array(page.texts("#speed td:nth-child(2)"), float).reshape(2, 9)
    np.testing.assert_allclose(rates[1], rates[0], rtol=0.15)
    page.all("#time")[0].send_keys(Keys.HOME)
    assert page.invaded("#arrival figure + figure canvas").sum() == 1


def test_a_small_outbreak_on_a_large_grid_is_shown_close(kudzu, report):
    grid = {"rows": 700, "cols": 900, "cell_size": 100}
    result = read_result(kudzu.run(outbreak(grid=grid, output={"every": 0})))
    page = report("result.h5")
    np.testing.assert_array_equal(
        page.invaded("#state canvas"), result["abundance"][-1][:48, :48] > 0
    )
    assert page.all(".locator")


def test_unlike_results_stand_side_by_side_and_names_stay_text(kudzu, report):
    name = "</script><b>Tom & Jerry's</b> {{maps.js}} é"
    kudzu.run(outbreak(name=name, time=YEARS), output="named.h5")
    kudzu.run(
        outbreak(name="dies", population={"survival": 0, "fecundity": 0}, replicates=3),
        output="dies.h5",
    )
    kudzu.run(outbreak(name="bare", output={"maps": False}), output="bare.h5")
    page = report("named.h5", "dies.h5", "bare.h5")
    assert page.texts("#summary h3") == [name, "dies", "bare"]
    assert "In 100% of them, nothing is left" in page.texts("#summary")[0]
    assert (len(page.all("#state canvas")), len(page.all("#plot-area .line"))) == (2, 3)
    page.choose_everything()


def test_a_single_cell_and_an_empty_map_are_reported_too(kudzu, report):
    cell = {"rows": 1, "cols": 1, "cell_size": 10}
    kudzu.run(outbreak(grid=cell, introductions=({"row": 0, "col": 0},)), output="cell.h5")
    kudzu.run(outbreak(time={"steps": 1}, introductions=({"fraction": 0},)), output="empty.h5")
    page = report("cell.h5", "empty.h5")
    first, second = page.texts(".summary p")
    assert "begins and ends at 0.0001 km²" in first
    assert "begins and ends at 0 km²" in second
    page.choose_everything()


def test_plans_are_compared_and_zones_listed(kudzu, report):
    settings = outbreak(
        time=YEARS,
        replicates=20,
        layers={"all": {"noise": {}, "curve": ((0, 1), (1, 1))}},
        zones={"everywhere": {"layer": "all", "quarantine": True}},
        impacts={"crops": {"value": 0.001}},
    )
    spray = {"every": 2, "kill": 0.5, "cost_per_ha": 0.5}
    idle = read_result(kudzu.run(settings, output="idle.h5"))
    sprayed = read_result(kudzu.run(settings | {"treatments": (spray,)}, output="spray.h5"))
    kudzu.run(settings | {"seed": 99}, output="other.h5")
    page = report("idle.h5", "spray.h5", "other.h5")
    gap = (idle["impact_crops"] - sprayed["impact_crops"])[:, 1:].sum(axis=1).mean()
    assert page.texts("#differences b")[1] == f"\N{MINUS SIGN}{gap:.3g}"
    assert page.texts("#outcomes tr")[-1].startswith("Escape from everywhere\tin no run")
    assert "100% of runs, half of them by 1 Jan 2020" in page.texts("#zones td")[1]
    assert ["other.h5" in text for text in page.texts("#plans .warning")] == [True]


def zoned(kudzu, **changes):
    """Strips from west to east. The outbreak begins in the second, so the third is next."""
    kudzu.raster("strips.tif", np.tile(np.repeat([1, 2, 3, 4], [1, 10, 2, 4]), (12, 1)))
    names = ((1, "<img src=x>"), (2, "Home"), (3, "القاهرة"), (4, "Far"))
    return outbreak(
        grid={"like": "strips"},
        time=YEARS,
        replicates=20,
        layers={"strips": {"file": "strips.tif", "names": names}},
        zones={"strip": {"layer": "strips", "by_code": True}},
        **changes,
    )


def test_page_one_ranks_zones_by_name_and_prints_on_one_sheet(kudzu, report):
    result = read_result(kudzu.run(zoned(kudzu)))
    page = report("result.h5", "--text", "\n\n".join(["A paragraph of some length. " * 7] * 5))
    reached = [(result[f"occupied_strip_{code}"] > 0).any(axis=1).mean() for code in (3, 4, 1)]
    assert reached[0] >= reached[1] > reached[2] == 0
    assert page.texts("#ranking td:first-child") == ["القاهرة", "Far", "Home"]
    assert page.texts("#ranking .chance") == [f"{100 * share:.0f}%" for share in reached[:2]]
    steps = np.sort((result["occupied_strip_3"] > 0).argmax(axis=1))
    assert page.texts("#ranking td")[2] == f"1 Jan {2020 + steps[9]}"
    assert "<img src=x>" in page.texts("#zones td")
    np.testing.assert_array_equal(page.colours("#final canvas"), page.colours("#state canvas"))
    median = result["arrival_median"][4, 12]
    assert page.hover("#arrival canvas", 4, 12) == f"Reached by 1 Jan {2020 + median:.0f}"
    assert (len(page.all("header .prose p")), len(page.all("#text p"))) == (3, 2)
    assert page.fills_one_sheet()


def test_the_title_text_and_currency_come_from_flags_or_the_scenario(kudzu, report):
    words = {"title": "<i>Kept</i>", "author": "Unit", "text": ["One", "Two"], "currency": "€"}
    settings = outbreak(treatments=({"every": 1, "kill": 0.1, "cost_per_ha": 1},), report=words)
    cost = kudzu.simulate(settings)["cost"].sum()
    page = report("result.h5")
    assert page.texts("h1, .author, .prose p") == ["<i>Kept</i>", "Unit", "One", "Two"]
    assert f"Cost\t€{cost:,.0f}" in page.texts("#outcomes tr")

    (kudzu.folder / "note.txt").write_bytes("Café\r\nau lait\r\n\r\n<b>\r\n".encode("utf-16"))
    kudzu.run(settings, "--set=report.currency=NZD", output="other.h5")
    assert "--currency" in kudzu.refused("report", "result.h5", "other.h5", "-o", "x.html")
    page = report("result.h5", "other.h5", "--title=New", "--text-file=note.txt", "--currency=kr")
    assert page.texts("h1, .author, .prose p") == ["New", "Unit", "Café au lait", "<b>"]
    assert f"{cost:,.0f}\N{NO-BREAK SPACE}kr" in page.texts("#outcomes td")
    assert "not plain text" in kudzu.refused(
        "report", "result.h5", "--text-file=other.h5", "-o", "x.html"
    )


def test_a_forecast_leads_with_its_verdict_and_ranks_regions(kudzu, report):
    def judged(kind):
        said = {"verdict_kind": kind, "warnings": "Mind the border\nAnd this\n"}
        return report(write_forecast(kudzu, said, report={"title": "Outlook"}))

    def cells(selector):
        return [text.strip() for text in page.texts(f"{selector} td")]

    page = judged("better")
    result = read_result(kudzu.folder / "pest.nc")
    assert page.texts("h1, .verdict p") == ["Outlook", "So it <i>went</i>."]
    assert page.texts("#verdict .warning")[0].startswith("Warning: Mind the border. All warnings")
    assert page.all(".verdict.overconfident"), "one of its two intervals held"
    counts = [2, np.median(result["undetected_cells"][:, 0]), np.median(result["new_cells"][:, -1])]
    assert page.texts("#verdict .figures b") == [f"{count / 100:g} km²" for count in counts]
    assert cells("#verdict .ranking") == [
        *("Hidden", "60%", ">99%", "already"),
        *("<b>Next</b>", "20%", "80%", "2022"),
        *("Later", "2%", "40%", "later"),
        *("Home", "1", "4", "+3"),
    ]
    assert cells("#regions")[12:16] == ["Safe", "<1%", "<1%", "later"]
    assert cells(".methods")[:6] == ["The model", "0.2000", "0.0100", "0.900", "1 of 2", "75%"]
    assert cells(".parameters")[1:3] == ["2.5 km", "800 m to 4 km"]
    assert page.texts(".parameters mark") == ["1.40"]
    assert page.hover("#undetected canvas", 4, 9) == "First recorded in 2019"
    assert page.texts("#years .when") == ["2021", "2022", "2023"]
    assert not page.all(".doubtful")
    assert page.fills_one_sheet()

    page = judged("too_few_records")
    assert page.texts(".verdict strong")[0].startswith("Too few records to tell")
    assert "backtests cannot check" in page.texts("#verdict .figures")[0]
    page = judged("not_mixed")
    assert page.texts(".verdict.not_mixed strong") == ["Not reliable: the fit did not settle"]
    assert [" to " in text for text in page.texts("#verdict .figures b")] == [False, True, True]
    assert {text.partition(": ")[2] for text in page.texts(".when")} == {"not to be relied on"}


def test_skill_posteriors_and_sensitivities(kudzu, report):
    scenario = kudzu.scenario(study(kudzu.folder))
    fitted = kudzu.json("calibrate", scenario, "-o", "posterior.h5")["parameters"]
    swept = kudzu.json("sweep", scenario, "-o", "sweep.h5")["sensitivity"]
    scores = kudzu.json("run", scenario, "--posterior=posterior.h5", "--replicates=20")
    page = report("posterior.h5", "sweep.h5", scores["file"])
    page.choose_everything()

    held_back = scores["observations"][1]
    assert page.texts(".skill td:nth-child(3)")[2:] == [
        f"{held_back[forecast]['auc']:.3f}" for forecast in ("model", "distance")
    ]
    assert page.texts(".chances td:nth-child(3)")[1] == f"{held_back['model']['log_loss']:.4f}"
    bins = [each for each in scores["reliability"]["model"] if each["cells"]]
    assert len(page.all("#skill circle")) == len(bins)
    medians = [float(text) for text in page.texts(".estimates td:nth-child(2)")]
    assert medians == pytest.approx([each["median"] for each in fitted.values()], rel=0.01)
    assert len(page.all("#posterior-0 .bar")) == 2 * 30
    totals = [text.split()[0] for text in page.texts(".indices td:nth-child(3)")]
    assert totals == [f"{key['total']:.2f}" for keys in swept.values() for key in keys.values()]
    assert page.all("#growth polygon.band")

    assert report("sweep.h5").texts("h1, h2") == ["study", "Which parameters matter"]


def search(efforts, kills, **changes):
    """Pests that stand still are found and culled, out of one budget."""
    keys = {"surveys.[0].where": efforts, "treatments.[0].kill": kills}
    parameters = tuple({"key": key, "min": 0.1, "max": 1, "points": n} for key, n in keys.items())
    return {
        "grid": {"rows": 10, "cols": 10, "cell_size": 100},
        "time": {"steps": 1},
        "replicates": 4,
        "introductions": ({"fraction": 0.5},),
        "surveys": ({"every": 1, "cost_per_ha": 1},),
        "treatments": ({"every": 1, "where": "detected", "kill": 1, "cost_per_ha": 10},),
        "budget": {"per_step": 1},
        "impacts": {"crops": {"value": 1}},
        "optimise": {"parameters": parameters, "budgets": [100, 300, 900], "plans": 1000},
    } | changes


def plotted(page, selector, *attributes):
    """Attributes of a search's plot, x and y in turn, read off its axes as cost and outcome."""
    values = [[node.get_attribute(name) for name in attributes] for node in page.all(selector)]
    pixels = np.array(re.findall(r"-?[\d.]+", str(values).replace("h0", "")), float).reshape(-1, 2)
    for axis, (anchor, name, offset) in enumerate([("middle", "x", 0), ("end", "y", 4)]):
        labels = page.all(f"svg.search .grid + text[text-anchor={anchor}]")
        ticks = [(float(label.get_attribute(name)) - offset, float(label.text)) for label in labels]
        pixels[:, axis] = np.polyval(np.polyfit(*zip(*ticks, strict=True), 1), pixels[:, axis])
    return pixels


def test_a_search_shows_every_plan_and_winner_beyond_the_limit_of_rows(kudzu, browser, report):
    name = "</script><b>cull</b>"
    found = kudzu.json("optimise", kudzu.scenario(search(30, 25, name=name)), "-o", "best.cfg")
    arrays = read_result(kudzu.folder / found["file"])
    assert len(arrays["plan_cost"]) == 2250
    page = Page(browser, kudzu.folder / found["plot"])

    tried = np.column_stack([arrays["plan_cost"], arrays["plan_outcome"]])
    np.testing.assert_allclose(plotted(page, ".search .dots", "d"), tried, atol=0.1)
    means = np.column_stack([arrays["winner_cost"], arrays["winner_outcome"]])
    lows, highs = (
        np.column_stack([arrays[f"winner_cost_{end}"], arrays[f"winner_outcome_{end}"]])
        for end in ("low", "high")
    )
    np.testing.assert_allclose(
        plotted(page, ".search .winner circle", "cx", "cy"), means, atol=1e-6
    )
    np.testing.assert_allclose(plotted(page, ".search .line", "points"), means, atol=1e-6)
    ends = [
        np.where(axis, end[i], means[i])
        for i in range(3)
        for axis in np.eye(2)
        for end in (lows, highs)
    ]
    bars = plotted(page, ".search .interval", "x1", "y1", "x2", "y2")
    np.testing.assert_allclose(bars, ends, atol=1e-6)
    assert [label.text for label in page.all("svg.search .number")] == ["1", "2", "3"]

    heading, *rows = [row.split("\t") for row in page.texts(".winners tr")]
    assert heading[1:6] == ["budget.per_step", *found["best"][0]["parameters"], "Damage", "Cost"]
    values = arrays["plan_value"][arrays["winner_plan"].astype(int)]
    shown = np.array([row[:4] for row in rows], float)
    np.testing.assert_allclose(shown, np.column_stack([[1, 2, 3], [100, 300, 900], values]))
    damage = np.array([re.findall(r"-?[\d.]+", row[4]) for row in rows[:2]], float)
    np.testing.assert_allclose(damage, np.stack([means, lows, highs], 1)[:2, :, 1], rtol=0.005)

    for summary in page.all("summary"):
        summary.click()
    scenarios = page.texts("details pre")
    assert [re.search(r"per_step = (\d+)", text)[1] for text in scenarios[:3]] == [
        row[1] for row in rows
    ]
    assert page.texts("h1") == [name]
    assert page.texts("#findings b") == [row[4].split()[0] for row in rows]
    assert name in scenarios[3]
    assert "cull" not in page.texts("b")
    assert report(found["file"]).texts(".winners td") == [cell for row in rows for cell in row]


def test_a_search_of_one_replicate_and_no_budget_has_no_intervals(kudzu, report):
    settings = search(2, 2, replicates=1, budget=None)
    del settings["optimise"]["budgets"]
    found = kudzu.json("optimise", kudzu.scenario(settings), "-o", "best.cfg")
    page = report(found["file"], kudzu.run(kudzu.folder / "best.cfg"))
    assert page.texts(".winners td")[:4] == ["1", "1", "1", "0"]
    assert (len(page.all(".search .winner circle")), len(page.all(".search .interval"))) == (1, 0)

    with h5py.File(kudzu.folder / found["file"], "r+") as damaged:
        for name in [name for name in damaged if name.startswith("winner")]:
            del damaged[name]
    assert "no winners" in kudzu.refused("report", found["file"], "-o", "damaged.html")


def test_a_search_for_eradication_says_what_to_do_and_how_sure_that_is(kudzu, browser):
    path = kudzu.scenario(one_pest(minimise="cost", eradication=0.8))
    found = kudzu.json("optimise", path, "-o", "best.cfg")
    page = Page(browser, kudzu.folder / found["plot"])
    chance = found["best"][0]["eradication"]
    (advice,) = page.texts(".advice")
    assert advice.startswith("Choose treatments.[0].where = 0.95.")
    assert f"in {100 * chance['mean']:.3g}% ({100 * chance['low']:.3g}% to" in advice
    assert "The whole interval is above the target of 80%" in advice
    (target,), (winner,) = page.all(".eradication .target line"), page.all(".winner circle")
    ticks = page.all(".eradication line.grid")
    none, every = (float(tick.get_attribute("y1")) for tick in (ticks[0], ticks[5]))
    heights = float(target.get_attribute("y1")), float(winner.get_attribute("cy"))
    assert [(y - none) / (every - none) for y in heights] == pytest.approx([0.8, chance["mean"]])

    found = kudzu.json("optimise", path, "-o", "none.cfg", "--set=treatments.[0].kill=0.5")
    page = Page(browser, kudzu.folder / found["plot"])
    assert page.texts(".advice")[0].startswith(
        "No plan reaches the target, a chance of eradication of 80%."
    )
    assert (len(page.all(".winner")), len(page.all(".closest"))) == (0, 1)


def test_warnings_come_first(kudzu, report):
    settings = study(kudzu.folder)
    settings["calibrate"]["parameters"] = (FECUNDITY | {"min": 0.05, "max": 0.2},)
    kudzu("calibrate", kudzu.scenario(settings), "-o", "<i>.h5")
    for result in "<i>.h5", kudzu.run(settings, "--posterior=<i>.h5"):
        page = report(result)
        warnings = kudzu.json("info", result)["warnings"]
        assert page.texts("main > section:first-child .warning") == warnings
        assert any("unlike the observations" in warning for warning in warnings)


@pytest.mark.optimised
def test_the_overlay_lies_on_its_map_and_its_names_stay_text(kudzu, browser):
    kudzu.raster("shires.tif", np.ones((30, 40), "u1"), cell=1000)
    settings = {
        "time": {"steps": 1},
        "layers": {"shires": {"file": "shires.tif", "names": ((1, "<b>Shire"),)}},
        "zones": {"shire": {"layer": "shires", "by_code": True}},
        "introductions": ({"row": 7, "col": 31},),
    }
    kudzu("report", kudzu.run(settings), "-o", "report.html")
    page = Page(browser, kudzu.folder / "report.html")
    canvas = page.all("#state canvas")[0].rect
    disc = page.all("#state .overlay [data-kind=introduction] circle")[0].rect
    for start, length, share in [("x", "width", 31.5 / 40), ("y", "height", 7.5 / 30)]:
        middle = disc[start] + disc[length] / 2
        assert middle == pytest.approx(canvas[start] + share * canvas[length], abs=1.5)
    names = [node for node in page.all("#state [data-kind=region] text") if node.rect["width"]]
    assert [node.get_attribute("textContent") for node in names] == ["<b>Shire"]


def test_kinds_of_host_and_other_species_have_plots_of_their_own(kudzu, report):
    settings = {
        "grid": {"rows": 9, "cols": 9, "cell_size": 100},
        "time": {"steps": 4},
        "replicates": 5,
        "population": {"fecundity": 1, "hosts": {"oak": {"count": 9}, "bay": {"count": 5}}},
        "introductions": ({"fraction": 0.5, "count": 3},),
    }
    release = {"fraction": 1, "count": 2, "cost": 0.5, "every": 2}
    wasp = {"species": {"wasp": {"population": {"survival": 1}, "introductions": (release,)}}}
    page = report(kudzu.run(settings, output="a.h5"), kudzu.run(settings | wasp, output="b.h5"))
    assert page.texts("#growth h3")[2:5] == [
        "Individuals on the host oak",
        "Individuals on the host bay",
        "Another species: wasp",
    ]
    assert [len(page.all(f"#plot-total_{name} .band")) for name in ("bay", "wasp")] == [4, 2]
    rows = page.texts("#outcomes tr")
    assert "Cost, with releases\t0\t162" in rows
    assert "Another species: wasp, at the end\t\N{EN DASH}\t324" in rows
    assert not page.all(".warning"), "the two share their random numbers"
    page.choose_everything()


STOPPING = {"every": 1, "detect": 0.5, "stop_after_clear": 2}


@pytest.mark.parametrize(
    ("settings", "charts", "phrases"),
    [
        (
            incursion(steps=14, treatments=(CULL,)),
            2,
            ["Declare it gone after 4 clear surveys in a row", "For 99%, wait for"],
        ),
        (incursion(1e-9, replicates=20), 2, ["Do not rely on", "It takes more runs to show 95%"]),
        (incursion(1, 1000, replicates=20), 0, ["Do not declare it gone", "at the end is 0%"]),
        (
            incursion(surveys=(STOPPING,), replicates=500),
            1,
            ["Do not declare it gone", "higher stop_after_clear", "half of them by step 2"],
        ),
    ],
)
def test_freedom_is_a_decision(kudzu, report, settings, charts, phrases):
    page = report(kudzu.run(settings))
    text = " ".join(page.texts("#freedom .finding p"))
    assert text.startswith(phrases[0])
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert len(page.all("#freedom .band")) == charts
