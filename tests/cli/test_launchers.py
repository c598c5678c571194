"""Processes that kudzu's MPI cannot join are refused, and a process on its own is not.

The launchers are stood in for by the variables that they set.
"""

import json
import os
import pty
import subprocess

import pytest

from support.outbreaks import outbreak
from support.studies import MPI_SETTINGS

BATCH = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "4", "SLURM_NPROCS": "4", "SLURM_PROCID": "0"}
STEP = BATCH | {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "4"}
INTERACTIVE = STEP | {"SLURM_PTY_PORT": "1"}
LONE_STEP = STEP | {"SLURM_STEP_NUM_TASKS": "1"}
SEVERAL = {
    "mpiexec": {"MPI_LOCALNRANKS": "1", "PMI_SIZE": "2", "PMI_RANK": "0"},
    "mpiexec -pmi-port": {"MPI_LOCALNRANKS": "2", "PMI_ID": "0"},
    "another with PMI": {"PMI_SIZE": "2", "PMI_RANK": "0"},
    "srun": STEP,
}
ALONE = {
    "batch script": BATCH,
    "job array": BATCH | {"SLURM_ARRAY_TASK_ID": "3", "SLURM_ARRAY_TASK_COUNT": "9"},
    "srun -n 1": LONE_STEP,
    "srun -n 1 --mpi=pmix": LONE_STEP | {"PMIX_RANK": "0"},
    "mpiexec -n 1 in a step": STEP | {"MPI_LOCALNRANKS": "1", "PMI_SIZE": "1", "PMI_RANK": "0"},
    "mpirun -n 1 in a step": STEP | {"OMPI_COMM_WORLD_SIZE": "1", "PMIX_RANK": "0"},
    "separate jobs": STEP | {"SLURM_PROCID": "2", "KUDZU_SEPARATE_JOBS": "1"},
}
# An MPI that finds no launcher starts as the only rank.
SINGLETON = MPI_SETTINGS | {"OMPI_MCA_ess_singleton_isolated": "1"}


@pytest.mark.parametrize("launcher", SEVERAL)
def test_one_of_several_is_refused(kudzu, launcher):
    line = "run", kudzu.scenario(outbreak()), "-o", "result.h5", "--json"
    done = kudzu(*line, env=SINGLETON | SEVERAL[launcher], status=2)
    assert "would do the whole job" in json.loads(done.stdout)["error"]
    assert not list(kudzu.folder.glob("result*"))


def test_only_the_first_of_them_prints_json(kudzu):
    line = "run", kudzu.scenario(outbreak()), "--json"
    done = kudzu(*line, env=STEP | {"SLURM_PROCID": "1"}, status=2)
    assert done.stdout == ""
    assert "would do the whole job" in done.stderr


@pytest.mark.parametrize("launcher", ALONE)
def test_a_process_on_its_own_runs(kudzu, launcher):
    line = "run", kudzu.scenario(outbreak(replicates=3)), "-o", "result.h5", "--json"
    assert json.loads(kudzu(*line, env=ALONE[launcher]).stdout)["replicates"] == 3


@pytest.mark.parametrize(("at_the_terminal", "status"), [(True, 0), (False, 2)])
def test_an_interactive_step(kudzu, at_the_terminal, status):
    """`srun -n 4 --pty bash`, and then a command typed there or a task of a second srun."""
    line = ["setsid", "--wait", *(["--ctty"] if at_the_terminal else []), kudzu.binary, "--version"]
    keyboard, terminal = pty.openpty()
    done = subprocess.run(line, stdin=terminal, env=os.environ | INTERACTIVE, check=False)
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == status
