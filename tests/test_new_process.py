"""What must work in a process, and in its workers, before anything else has been imported."""

import subprocess
import sys
from pathlib import Path

import pytest

import antlearn
from searches import KINDS

PACKAGE = Path(antlearn.__file__).parent

# Each module gets a child of its own. The parent imports only the slow libraries, for all of them.
IMPORT_EACH = """
import importlib, os, sys
import matplotlib.pyplot, narwhals.stable.v2, openpyxl, pandas, pyarrow.parquet, skops.io

for name in sys.argv[1:]:
    if os.fork() == 0:
        importlib.import_module(name)
        os._exit(0)
    if os.wait()[1]:
        sys.exit(f"{name} cannot be imported first")
"""


def run(program, *args):
    done = subprocess.run(
        [sys.executable, "-c", program, *args],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parent,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_every_module_can_be_the_first_import():
    paths = [path.relative_to(PACKAGE.parent).with_suffix("") for path in PACKAGE.rglob("*.py")]
    names = [".".join(path.parts).removesuffix(".__init__") for path in paths]
    assert "antlearn.evaluators" in names
    run(IMPORT_EACH, *[name for name in names if not name.endswith("__main__")])


@pytest.mark.parametrize("kind", KINDS)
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
