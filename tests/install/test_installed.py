"""What `cmake --install` and the package give, used away from the checkout as the manual shows."""

import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from support.driver import BINARY, ROOT, read_result
from support.manual import blocks, run_block, run_page


class Home:
    """A user's folder, with kudzu installed under .local."""

    def __init__(self, folder):
        self.folder = folder
        self.prefix = folder / ".local"
        (folder / "build").symlink_to(BINARY.parent)
        self.env = {"HOME": str(folder), "PATH": f"{self.prefix}/bin:{os.environ['PATH']}"}
        self.follow("cmake --install")
        self.library = next(self.prefix.rglob("libkudzu.so"))

    def shell(self, lines):
        return run_block(lines, self.folder, env=self.env)

    def follow(self, start):
        [lines] = [lines for lines in blocks("install.md", "sh") if lines.startswith(start)]
        return self.shell(lines)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    home.follow("kudzu init")
    return home


@pytest.fixture(scope="module")
def result(home):
    return read_result(home.folder / "output" / "s.h5")


@pytest.fixture(scope="module")
def flags(home):
    """By command, as --help shows them."""
    commands = re.findall(r"(?m)^  (\w+) ", home.shell("kudzu --help"))
    assert "run" in commands
    pages = {name: home.shell(f"kudzu {name} --help") for name in commands}
    return {name: re.findall(r"(?m)^  (?:-o, )?(--\S+)", page) for name, page in pages.items()}


def fronts(result):
    return "".join(
        f"step {step}: the front is at column {np.nonzero(cells)[1].max()}\n"
        for step, cells in enumerate(result["abundance"][1:], 1)
    )


def test_the_page_on_the_library(home, result):
    source = (home.prefix / "share/kudzu/examples/front.c").read_text()
    assert blocks("library.md", "c") == [source]
    (home.folder / "new").mkdir()
    (home.folder / "new" / "front.c").write_text(source)
    libraries = home.library.parent
    env = home.env | {"PKG_CONFIG_PATH": f"{libraries}/pkgconfig", "LD_LIBRARY_PATH": libraries}
    assert run_page("library.md", home.folder / "new", env=env) == [fronts(result)]
    [total] = run_page("library.md", home.folder / "new", "python", env)
    assert int(total) == result["total"][0, 10]


def test_cmake_finds_the_library(home, result):
    home.shell("cmake -S .local/share/kudzu/examples -B made -DCMAKE_PREFIX_PATH=$HOME/.local")
    home.shell("cmake --build made")
    assert home.shell("made/front s.cfg") == fronts(result)

    # Under a launcher's variables too, which are the host's affair.
    printed = home.shell("mkdir empty; cd empty; OMPI_COMM_WORLD_SIZE=2 ../made/forecast")
    assert not list((home.folder / "empty").iterdir())
    for key, truth, widest in ("population.fecundity", 3, 1), ("dispersal.[0].scale", 1500, 600):
        median = float(printed.split(key)[1].split()[0])
        assert median == pytest.approx(truth, abs=widest)
    assert 300 < int(printed.splitlines()[-1].split()[0]) < 600


def test_the_library_needs_neither_mpi_nor_a_window(home):
    needed = home.shell(f"readelf --dynamic {home.library}")
    assert "libhdf5" in needed
    assert not re.findall(r"libmpi|libSDL", needed)


def test_the_library_exports_its_header_and_nothing_else(home):
    header = home.prefix / "include" / "kudzu.h"
    declared = set(re.findall(r"(?m)^(?!typedef)\w.*\b(kudzu_\w+)\(", header.read_text()))
    exported = home.shell(f"nm -D --defined-only --format=just-symbols {home.library}").split()
    assert set(exported) == declared
    assert set(re.findall(r"`(kudzu_\w+)`", (ROOT / "docs/library.md").read_text())) == declared
    home.shell(f"c++ -fsyntax-only -Wall -Wextra -Wpedantic -Werror -x c++ {header}")


def test_the_man_page_has_every_command_and_flag(home, flags):
    page = home.shell("LC_ALL=C MANWIDTH=200 man --warnings -M .local/share/man kudzu 2>warnings")
    assert (home.folder / "warnings").read_text() == ""
    shared, *parts = re.split(r"(?m)^   kudzu (?=\w)", page)
    sections = {part.split()[0]: shared + part for part in parts}
    assert list(sections) == list(flags)
    for command, names in flags.items():
        assert set(names) <= set(sections[command].split())


def test_bash_completes_commands_and_flags(home, flags):
    def offered(*words):
        return home.shell(
            "source .local/share/bash-completion/completions/kudzu\n"
            f"COMP_WORDS=(kudzu {' '.join(words)}); COMP_CWORD={len(words)}\n"
            '_kudzu; echo "${COMPREPLY[@]}"'
        ).split()

    assert offered("''") == ["--help", "--version", *flags]
    for command, names in flags.items():
        assert offered(command, "--") == names
    assert offered("run", "s.cfg", "--backend", "c") == ["cpu", "cuda"]
    assert offered("run", "--view", "--over") == ["--overwrite"]
    assert offered("run", "s") == offered("run", "--seed", "-") == []


def test_libraries_are_never_taken_from_the_working_folder(home, tmp_path):
    (tmp_path / "libgomp.so.1").write_text("not a library")
    for program in [BINARY, home.prefix / "bin" / "kudzu"]:
        assert run_block(f"'{program}' --version", tmp_path).startswith("kudzu")


def test_an_installed_example_runs(home):
    example = ".local/share/kudzu/examples/quick.cfg"
    assert "occupied" in home.shell(f"kudzu run {example} --set time.steps=2")


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's packaging tools")
def test_the_package_has_the_same_files_and_names_its_libraries(home):
    home.follow("cpack")
    [package] = (home.folder / "packages").glob("kudzu_*.deb")
    subprocess.run(["dpkg-deb", "--extract", package, home.folder / "root"], check=True)

    def files(prefix):
        return {path.relative_to(prefix) for path in prefix.rglob("*")}

    assert files(home.folder / "root" / "usr") == files(home.prefix)
    assert "libhdf5" in home.shell(f"dpkg-deb --field {package} Depends")
    assert "took" in home.shell("root/usr/bin/kudzu run s.cfg --set time.steps=2 -o packaged.h5")
