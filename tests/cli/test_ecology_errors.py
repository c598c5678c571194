"""A bad value for a host, species, delay or random layer is refused by its key, with a remedy."""

import pytest

SCENARIO = """
grid = { rows = 6; cols = 6; cell_size = 100; };
time = { start = "2020-01-01"; steps = 4; step_length = "1 month"; };
layers = { rain = { random = { mean = 1; sd = 0.2; }; }; };
population = {
  fecundity = (1, "rain");
  stages = ( { name = "egg"; duration = 2; },
             { name = "adult"; fecundity = 2; kills_host = true; } );
  hosts = { oak = { count = 10; }; bay = { count = 5; }; };
};
introductions = ( { row = 1; col = 1; count = 5; } );
species = {
  wasp = { introductions = ( { where = "detected"; count = 5; cost = 1; every = 2; } ); };
};
interactions = ( { kind = "attack"; by = "wasp"; rate = 0.1; } );
surveys = ( { every = 1; } );
treatments = ( { every = 2; kill = 0.1; } );
impacts = { crop = { value = 1; }; };
"""
RAIN, EGG, OAK = "layers.rain.random", "population.stages.[0]", "population.hosts.oak"
RELEASE, ATTACK = "species.wasp.introductions.[0]", "interactions.[0]"
SURVIVAL, WASP = "population.survival", "species.wasp.population"


def density(curve):
    return f'{{ of = "density"; curve = {curve}; }}'


# The settings, the key that is named if not the first of those, and part of the remedy.
BAD = [
    (f"{RAIN}.sd=-1", None, "from 0"),
    (f"{RAIN}.mean=0", None, "such as 1 for a factor"),
    (f"{RAIN}.mean=rain", None, "multiply the two"),
    (f"{RAIN}.distribution=gamma", None, "lognormal, beta, normal"),
    (f"{RAIN}.distribution=beta|{RAIN}.mean=0.99", RAIN, "an sd below"),
    (f"{RAIN}.distribution=beta|{RAIN}.mean=1", RAIN, "an sd below"),
    (f"{RAIN}.each=month", None, "step, year, replicate"),
    (f"{RAIN}.autocorrelation=1", None, "up to 0.9999"),
    (f"{RAIN}.autocorrelation=0.5|{RAIN}.each=replicate", None, "draw each step or year"),
    (f"{RAIN}.patch=-1", None, "a distance"),
    (f"{SURVIVAL}=rain", None, 'distribution = "beta"'),
    (f"{EGG}.duration=0", None, "above 0"),
    (f"{EGG}.develop=-1", None, "from 0"),
    (f"{EGG}.duration=60 days|{EGG}.develop=12", None, "as a bare number"),
    ("population.stages.[1].develop=2", None, "needs `duration`"),
    ("population.crowding=source", None, '"beverton-holt" or "ricker"'),
    ("population.crowding=origin", None, "destination, source"),
    ("population.survive_first=2", None, "true or false"),
    ("population.sites=3", None, "raise sites"),
    ("population.hosts={}", None, "from 1 to 8"),
    ("population.hosts.egg={ count = 1; }", None, "rename one"),
    (f"{OAK}.count=-1", None, "from 0"),
    (f"{OAK}.susceptibility=2", None, "between 0 and 1"),
    (f"{OAK}.competency=-1", None, "from 0"),
    (f"{OAK}.survival=1.5", None, "between 0 and 1"),
    (f'{SURVIVAL}={{ of = "density"; }}', None, "needs `curve`"),
    (f"{SURVIVAL}={density('((0, 2), (1, 0))')}", None, "between 0 and 1"),
    (f"{SURVIVAL}={density('((1, 1), (0, 0))')}", None, "must rise"),
    (f"population.establishment={density('((0, 1), (1, 0))')}", None, "serves only"),
    (f"{SURVIVAL}={density('((0, 1), (50, 0))')}", None, "1 is a full cell"),
    ("hosts={}", None, "it belongs in `population`"),
    ("species.wasp.survival=0.5", None, "it belongs in `population`"),
    ("species.wasp.interactions=()", None, "it belongs at the top level"),
    (
        f"{WASP}.competition=ricker|{WASP}.capacity=9|{WASP}.survival=0",
        None,
        '"sites" or "ceiling"',
    ),
    (f"{WASP}.establishment=0.5", None, "wasp has none"),
    (f"{WASP}.allee=2", None, "wasp has none"),
    ("treatments.[0].protect_steps=2|treatments.[0].species=wasp", None, "wasp has none"),
    (f'{ATTACK}={{ kind = "sterile"; on = "wasp"; }}', None, "`by` names the sterile males"),
    ("introductions.[0].host=ash", None, "choose from oak, bay"),
    ("introductions.[0].cost=1", None, "top-level population; remove it"),
    ("species.oak={}", None, "rename one"),
    ("species.wasp.population.hosts={ ash = { count = 1; }; }", None, "a `capacity`"),
    (f"{RELEASE}.cost=-1", None, "from 0"),
    (f"{RELEASE}.where=everywhere", None, "choose from detected"),
    (f"{RELEASE}.buffer=100|{RELEASE}.where=|{RELEASE}.fraction=1", None, "needs `where`"),
    (f"{RELEASE}.count=1e8", None, "at most 16777216"),
    (f"{RELEASE}.every=9", RELEASE, "run for longer"),
    (f"{RELEASE}.step=0", RELEASE, "or release later"),
    ("surveys.[0].species=wasp", f"{RELEASE}.where", "looks for the top-level population"),
    ("budget.per_step=2", RELEASE, "lower its `count` or `cost`"),
    (f"budget.per_step=2|{RELEASE}.cost=", "budget", "no release a `cost`"),
    (f"{ATTACK}.kind=predation", None, "attack, competition, sterile"),
    (f"{ATTACK}.kind=competition", None, '"beverton-holt" or "ricker"'),
    (f"{ATTACK}.by=wsp", None, "did you mean `wasp`"),
    (f"{ATTACK}.on=wasp", ATTACK, "the same population"),
    (f"{ATTACK}.rate=", ATTACK, "needs a `rate`"),
    (f"{ATTACK}.handling=-1", None, "from 0"),
    (f"{ATTACK}.aggregation=0", None, "from 1e-06"),
    (f"{ATTACK}.offspring=-1", None, "from 0"),
    (f"{ATTACK}.weight=2", None, "does not apply to an attack"),
    (f"{ATTACK}.stages=larva", None, "choose from egg, adult"),
    (f"{ATTACK}.by_stages=adult", None, "no stage of wasp"),
    ("surveys.[0].hosts=oak|surveys.[0].species=wasp", None, "remove it, or `species`"),
    ("treatments.[0].species=oak", None, "choose from wasp"),
    ("impacts.crop.hosts=ash", None, "choose from oak, bay"),
    ('impacts.crop.hosts=["oak", "bay"]|impacts.crop.of=occupancy', None, "Name one"),
]


def test_the_scenario_itself_is_sound(kudzu):
    done = kudzu("check", kudzu.scenario(SCENARIO))
    assert "warning" not in done.stderr
    assert "host        bay, up to 5 in a cell\nspecies     wasp\n" in done.stdout
    assert "interaction wasp attacks the population\n" in done.stdout


def test_a_random_layer_that_nothing_names_gets_a_warning(kudzu):
    done = kudzu("check", kudzu.scenario(SCENARIO), "--set=population.fecundity=1")
    assert "layers.rain: no quantity names this layer" in done.stderr


def test_an_attack_may_have_its_offspring_switched_off(kudzu):
    stages = '({ name = "pupa"; advance = 1; }, { name = "adult"; })'
    settings = f"{WASP}.stages={stages}", f"{RELEASE}.stage=adult", f"{ATTACK}.offspring=0"
    done = kudzu("check", kudzu.scenario(SCENARIO), *(f"--set={each}" for each in settings))
    assert "warning" not in done.stderr


@pytest.mark.parametrize(("settings", "key", "remedy"), BAD, ids=[row[0] for row in BAD])
def test_a_bad_value(kudzu, settings, key, remedy):
    flags = [f"--set={setting}" for setting in settings.split("|")]
    error = kudzu.refused("check", kudzu.scenario(SCENARIO), *flags).split("error: ")[-1]
    assert (key or settings.split("=")[0]) in error
    assert remedy in error
