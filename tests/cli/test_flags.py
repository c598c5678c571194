"""How the command line is read."""

import pytest

SCENARIO = "grid = { rows = 2; cols = 2; cell_size = 1; }; time = { steps = 1; };"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--over"], "no flag --over"),
        (["--se=1"], "no flag --se=1"),
        (["-output", "x.h5"], "no flag -output"),
        (["-ox.h5"], "no flag -ox.h5"),
        (["-x"], "no flag -x"),
        (["--quiet=yes"], "--quiet takes no value"),
        (["--seed"], "--seed needs a value"),
        (["-o"], "-o needs a value"),
        (["--seed", "--quiet"], "--seed needs a value"),
        (["--", "--quiet"], '"--quiet" is one argument too many'),
    ],
)
def test_a_wrong_flag_is_named_and_nothing_is_written(kudzu, words, cause):
    assert cause in kudzu.refused("run", kudzu.scenario(SCENARIO), *words)
    assert [path.name for path in kudzu.folder.iterdir()] == ["scenario.cfg"]


def test_flags_and_operands_come_in_any_order(kudzu):
    kudzu.scenario(SCENARIO, "-odd.cfg")
    line = "--seed=3", "--json", "-o", "-a.h5", "--seed", 4, "--", "-odd.cfg"
    assert '"seed": 4' in kudzu("run", *line, env={"POSIXLY_CORRECT": "1"}).stdout
    assert kudzu("info", "./-a.h5", "--json", env={"POSIXLY_CORRECT": "1"}).stdout.startswith("{")
