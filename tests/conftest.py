import gc
import sys
from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "shared" / "data"

#: The benchmarks fork, send signals and read the use of memory as Linux gives it.
collect_ignore = [] if sys.platform == "linux" else ["test_benchmarks.py", "test_truth.py"]


def pytest_collection_finish():
    """The garbage collector would else go through every imported library, again and again."""
    gc.freeze()


@pytest.fixture(scope="session")
def data_dir():
    if not DATA.is_dir():
        pytest.skip("the real data sets are not part of the project, and ../shared/data is absent")
    return DATA
