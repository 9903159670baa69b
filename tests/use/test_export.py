"""ONNX Runtime gives what the panel gives."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from antlearn import AntPanelRegressor, AntSVC, export_onnx, save_model
from antlearn.cli import main
from problems import additive

QUICK = {"model": "trees", "n_ants": 1, "max_iter": 1, "cv": 2, "random_state": 0}


def as_input(column):
    """As docs/use.md says that an exported panel takes it."""
    if column.dtype.kind == "M":
        return ((column - pd.Timestamp("1970")) / pd.Timedelta(days=1)).to_numpy()
    if pd.api.types.is_numeric_dtype(getattr(column.dtype, "categories", column)):
        return column.to_numpy(float)
    return column.astype(object).fillna("").map(str).to_numpy(object)


def outputs(model, X, path):
    export_onnx(model, path)
    onnx.checker.check_model(path, full_check=True)
    inputs = {name: as_input(column)[:, None] for name, column in X.items()}
    return onnxruntime.InferenceSession(path).run(None, inputs)


@pytest.mark.parametrize("family", ["linear", "additive", "points", "trees", "kernel", "auto"])
def test_every_family_and_task(panel, task, family, rows, tmp_path):
    model = panel(task, family)
    said, *probabilities = outputs(model, rows, tmp_path / "model.onnx")
    if probabilities:
        assert_allclose(probabilities[0], model.predict_proba(rows), atol=1e-5)
        assert_array_equal(said, model.predict(rows))
    else:
        assert_allclose(said, model.predict(rows), rtol=1e-5, atol=1e-5 * said.std())


def test_a_model_without_a_tree_and_a_binned_column(tmp_path):
    X = pd.DataFrame({"a": pd.cut(np.arange(20.0), 3)})
    model = AntPanelRegressor(**QUICK).fit(X, np.full(20, 3.0))
    assert_allclose(outputs(model, X, tmp_path / "model.onnx")[0], 3)


@pytest.mark.parametrize(
    ("column", "reason"),
    [({"prediction": range(20)}, "that of an output"), ({"a": ["", "b"] * 10}, "missing value")],
)
def test_what_cannot_be_exported_is_refused(column, reason, tmp_path):
    model = AntPanelRegressor(**QUICK).fit(pd.DataFrame(column), np.arange(20.0))
    with pytest.raises(ValueError, match=reason):
        export_onnx(model, tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_the_command_line(panel, tmp_path, capsys):
    folder, file = str(tmp_path), tmp_path / "model.onnx"
    save_model(panel("numbers", "auto"), folder)
    assert main(["export", folder, str(file)]) == 0
    assert len(onnxruntime.InferenceSession(file).get_inputs()) == 7
    assert main(["export", folder, str(tmp_path / "model.skops")]) == 1
    save_model(AntSVC(max_iter=1).fit(*additive()), folder)
    assert main(["export", folder, str(file)]) == 1
    assert "Only a panel can be exported" in capsys.readouterr().err
