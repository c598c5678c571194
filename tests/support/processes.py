"""Commands that a test stops, or runs side by side."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def started(kudzu, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    line = [kudzu.binary, *map(str, arguments)]
    with subprocess.Popen(line, cwd=kudzu.folder, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_file(kudzu, process, pattern):
    while not any(kudzu.folder.glob(pattern)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.001)


def stop(process, number):
    """Gives stderr. The limit is for a command that would ignore the signal for hours."""
    process.send_signal(number)
    said = process.communicate(timeout=120)[1]
    assert process.returncode == 128 + number, said
    return said


def wait_until_busy(process, seconds):
    """Until it has used that much more of the processor."""

    def used():
        fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
        return int(fields[11]) / os.sysconf("SC_CLK_TCK")

    enough = used() + seconds
    while process.poll() is None and used() < enough:
        time.sleep(0.005)
