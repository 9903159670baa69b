"""What must work in a process, and in its workers, before anything else has been imported."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import antlearn

PACKAGE = Path(antlearn.__file__).parent


def run(program):
    done = subprocess.run(
        [sys.executable, "-c", program],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parent,
    )
    assert done.returncode == 0, done.stderr


def name_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)


def imported_by(path, modules):
    """The modules that importing a file runs, with the packages that it enters on the way."""
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        for alias in node.names if isinstance(node, ast.ImportFrom) else ():
            name = whole if (whole := f"{node.module}.{alias.name}") in modules else node.module
            yield name
            while (name := name.rpartition(".")[0]) and not name_of(path).startswith(f"{name}."):
                yield name


def test_every_module_can_be_the_first_import():
    """It can if no modules import each other in a circle."""
    modules = {name_of(path).removesuffix(".__init__"): path for path in PACKAGE.rglob("*.py")}
    imports = {name: set(imported_by(path, modules)) for name, path in modules.items()}
    assert sum(len(each & modules.keys()) for each in imports.values()) > len(modules)
    TopologicalSorter(imports).prepare()


@pytest.mark.parametrize("kind", ["svr", "stack"])
def test_a_fit_on_two_workers_can_be_the_first_call(kind):
    run(
        f"from searches import Maker; make = Maker({kind!r}, 'robust');"
        "make(n_jobs=2, max_iter=1, error_score='raise').fit(*make.data())"
    )


def test_a_fit_leaves_the_start_method_open():
    run(
        "from searches import Maker; make = Maker('svc', 'robust');"
        "make(verbose=1).fit(*make.data());"
        "import multiprocessing; multiprocessing.set_start_method('spawn')"
    )
