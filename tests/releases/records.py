"""How answers are written down and compared, and how a command is run."""

import io
import json
import math
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pytest

from antlearn.cli import main

FOLDER = Path(__file__).parents[1] / "fixtures" / "e2749b5"


def recorded(name):
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def plain(value):
    """Return a value as JSON can hold it, with nine digits. An estimator gives only its kind."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return float(f"{value:.9g}") if math.isfinite(value) else str(value)
    if hasattr(value, "get_params"):
        return "an estimator"
    if value is None or isinstance(value, str | int):
        return value
    raise TypeError(f"a {type(value).__name__} cannot be recorded")


def assert_same(found, expected, tolerance, where="answers"):
    """Assert that all that is expected is found. A dict may have gained keys."""
    if isinstance(expected, dict):
        assert isinstance(found, dict), where
        assert not expected.keys() - found.keys(), where
        for key, each in expected.items():
            assert_same(found[key], each, tolerance, f"{where}[{key!r}]")
    elif isinstance(expected, list):
        assert isinstance(found, list), where
        assert len(found) == len(expected), where
        for at, each in enumerate(expected):
            assert_same(found[at], each, tolerance, f"{where}[{at}]")
    elif isinstance(expected, float):
        close = pytest.approx(expected, rel=tolerance, abs=tolerance)
        assert found == close, f"{where} is {found!r}, and was {expected!r}"
    else:
        assert found == expected, f"{where} is {found!r}, and was {expected!r}"


def run(*arguments):
    """Run a command that must succeed, and return what it printed."""
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as errors:
        try:
            status = main([str(each) for each in arguments])
        except SystemExit as stop:
            status = stop.code
    assert status == 0, errors.getvalue()
    return printed.getvalue()


def run_json(*arguments):
    return json.loads(run(*arguments, "--json"))
