"""Checks the layout: includes go to earlier layers, form no circle, and no folder is overfull."""

import re
import sys
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# A file may include its own layer and those before it. It lies in the deepest folder that holds it.
LAYERS = (
    "kernels/model/core",
    "kernels/model/random",
    "kernels/model/population",
    "kernels/model/dispersal",
    "kernels/model/management",
    "kernels/model/observe",
    "kernels/model",
    "kernels",
    "src/base",
    "src/geo",
    "src/stats",
    "src/io",
    "src/scenario",
    "src/world",
    "src/dispersal",
    "src/engine",
    "src/result",
    "src/ensemble",
    "src/study",
    "src/report",
    "src/without_gdal",
    "src/api",
    "viz",
    "src/cli",
)

# All that the command line may use: it is a client of the library like any other.
CLI_MAY_USE = ("src/cli/", "src/base/", "src/api/kudzu.h", "viz/window.h")

MOST_MODULES = 32
SUFFIXES = (".c", ".h", ".cpp", ".cu", ".cuh")
SEARCHED = ("src", "src/api", ".")


def layer_of(path: str) -> int | None:
    holding = [layer for layer in LAYERS if path.startswith(layer + "/")]
    return LAYERS.index(max(holding, key=len)) if holding else None


def module_of(path: str) -> str:
    """A source file and its header are one module."""
    return path.rpartition(".")[0]


def read_includes(root: Path) -> dict[str, list[str]]:
    files = {
        path.relative_to(root).as_posix()
        for top in ("kernels", "src", "viz")
        for path in (root / top).rglob("*")
        if path.suffix in SUFFIXES
    }
    includes = {}
    for file in sorted(files):
        lines = re.findall(r'^\s*#\s*include\s*(["<])(.+)[">]', (root / file).read_text(), re.M)
        # Only a name in quotes is looked for beside the file.
        places = (
            (root / folder / name).resolve()
            for mark, name in lines
            for folder in ((Path(file).parent, *SEARCHED) if mark == '"' else SEARCHED)
        )
        inside = (place.relative_to(root) for place in places if place.is_relative_to(root))
        includes[file] = sorted({place.as_posix() for place in inside} & files)
    return includes


def wrong_directions(includes: dict[str, list[str]]) -> list[str]:
    faults = []
    for file, used in includes.items():
        layer = layer_of(file)
        if layer is None:
            faults.append(f"{file} is in no layer")
            continue
        for header in used:
            if (layer_of(header) or 0) > layer:
                faults.append(f"{file} includes {header}, of a later layer")
            elif file.startswith("src/cli/") and not header.startswith(CLI_MAY_USE):
                faults.append(f"{file} includes {header}, and not the library's kudzu.h")
    return faults


def circles(includes: dict[str, list[str]]) -> list[str]:
    graph: dict[str, set[str]] = {}
    for file, used in includes.items():
        module = module_of(file)
        graph.setdefault(module, set()).update({module_of(header) for header in used} - {module})
    faults = []
    while True:
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            faults.append("a circle of includes: " + " -> ".join(circle))
            graph[circle[0]].discard(circle[1])
        else:
            return faults


def full_folders(includes: dict[str, list[str]]) -> list[str]:
    modules = Counter(str(Path(module).parent) for module in set(map(module_of, includes)))
    return [
        f"{folder} has {count} modules, and may have {MOST_MODULES}"
        for folder, count in sorted(modules.items())
        if count > MOST_MODULES
    ]


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent.parent).resolve()
    includes = read_includes(root)
    faults = wrong_directions(includes) + circles(includes) + full_folders(includes)
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
