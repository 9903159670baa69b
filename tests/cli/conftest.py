"""Small files, and a way to run the command in this process."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from antlearn import AntStackingClassifier, AntStackingRegressor, AntSVC, AntSVR
from antlearn.cli import main


@pytest.fixture
def fits(monkeypatch):
    """Every fit that a command makes, each cut down to a few ants."""
    fits = []

    def shorten(fit):
        def short_fit(model, X, y, groups=None):
            fits.append(SimpleNamespace(model=model, X=X, y=y, groups=groups))
            return fit(model.set_params(n_ants=2, max_iter=1), X, y, groups=groups)

        return short_fit

    for estimator in (AntSVC, AntSVR, AntStackingClassifier, AntStackingRegressor):
        monkeypatch.setattr(estimator, "fit", shorten(estimator.fit))
    return fits


@pytest.fixture
def no_plots(monkeypatch):
    """The plots of a report take longer than a small fit, and one that fails is left out."""

    def refuse(*_, **__):
        raise RuntimeError("this test draws no plots")

    monkeypatch.setattr("matplotlib.figure.Figure.add_subplot", refuse)


@pytest.fixture
def frame():
    """Forty rows, in which only ``signal`` tells the classes apart."""
    rng = np.random.default_rng(0)
    is_second = np.arange(40) % 2
    return pd.DataFrame(
        {
            "noise": rng.normal(size=40),
            "signal": 10 * is_second + rng.normal(size=40),
            "colour": rng.choice(["red", "blue"], 40),
            "kind": np.array(["01", "02"])[is_second],
        }
    )


@pytest.fixture
def save(tmp_path):
    def save(frame):
        frame.to_csv(tmp_path / "table.csv", index=False)
        return tmp_path / "table.csv"

    return save


@pytest.fixture
def run(capsys):
    def run(*args):
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
