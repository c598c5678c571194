"""Runs the lines that a page of the manual shows."""

import os
import re
import subprocess
import sys

from support.driver import BINARY, ROOT


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run_block(lines, folder, language="sh", env=None):
    """What the lines print. `kudzu` is the program under test, unless `env` has another PATH."""
    command = ["bash", "-euc", lines] if language == "sh" else [sys.executable, "-c", lines]
    path = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "SDL_VIDEODRIVER": "dummy"}
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | path | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, f"{lines}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def run_page(page, folder, language="sh", env=None):
    """What each block of that language prints, run in the order shown."""
    printed = [run_block(lines, folder, language, env) for lines in blocks(page, language)]
    assert printed, f"{page} shows no {language}"
    return printed
