import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.metrics import confusion_matrix, roc_auc_score

from antlearn import AntSVC, plots
from searches import Maker

LONG = "a name so long that it would push the picture off the page, number "


@pytest.fixture(scope="module")
def selector():
    X, y = Maker("svc", "robust").data()
    return Maker("svc", "robust")().fit(pd.DataFrame(X).add_prefix(LONG), y)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def row_names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_the_size_curve(selector, ax):
    assert plots.plot_size_curve(selector, ax=ax) is ax
    curve, chosen = ax.lines
    assert_array_equal(curve.get_ydata(), selector.size_curve_["score"])
    assert chosen.get_xdata()[0] == selector.support_.sum()


def test_long_names_are_cut_in_the_middle(selector, ax):
    names = row_names(plots.plot_selection_frequency(selector, top=2, ax=ax))
    assert {name[-1] for name in names} == {"1", "4"}
    assert {len(name) for name in names} == {30}


def test_convergence_has_a_line_for_each_colony_and_the_estimate(selector, ax):
    *colonies, estimate = plots.plot_convergence(selector, ax=ax).lines
    assert [len(line.get_xdata()) for line in colonies] == [selector.n_iter_] * 4
    assert estimate.get_ydata()[0] == selector.estimated_score_


def test_trails_show_the_strongest_first(selector, ax):
    names = row_names(plots.plot_trails(selector, ax=ax))
    assert int(names[0][-1]) == selector.trails_["items"][-1].argmax()
    assert np.all(np.diff(ax.collections[0].get_array()[:, -1]) <= 0)


def test_parameter_trails_make_their_own_axes(selector):
    ax = plots.plot_param_trails(selector, "C")
    plt.close(ax.figure)
    assert row_names(ax)[::8] == ["128", "0.5"]


@pytest.mark.parametrize("kind", ["stack", "regressor"])
def test_the_chosen_members_are_always_shown(kind, ax):
    make = Maker(kind, "robust")
    model = make().fit(*make.data())
    assert set(row_names(plots.plot_stack(model, top=1, ax=ax))) == set(model.selected_)


def test_the_confusion_matrix_counts_held_out_rows_or_new_ones(selector, ax):
    X, y = Maker("svc", "robust").data()
    counts = [int(text.get_text()) for text in plots.plot_confusion_matrix(selector, ax=ax).texts]
    assert counts == confusion_matrix(y, selector.oof_predictions_).ravel().tolist()
    ax.clear()
    plots.plot_confusion_matrix(selector, pd.DataFrame(X[:9]).add_prefix(LONG), y[:9], ax=ax)
    assert sum(int(text.get_text()) for text in ax.texts) == 9


def test_the_roc_curve_and_calibration(selector, ax):
    y, said = Maker("svc", "robust").data()[1], selector.oof_probabilities_[:, 1]
    alarms, hits = plots.plot_roc(selector, ax=ax).lines[0].get_data()
    assert np.trapezoid(hits, alarms) == pytest.approx(roc_auc_score(y, said))
    ax.clear()
    given, happened = plots.plot_calibration(selector, ax=ax).lines[0].get_data()
    assert [np.mean(given), np.mean(happened)] == pytest.approx([said.mean(), y.mean()])


def test_residuals_and_importances(ax):
    make = Maker("svr", "robust")
    model, y = make().fit(*make.data()), make.data()[1]
    assert_array_equal(
        plots.plot_residuals(model, ax=ax).lines[0].get_ydata(), y - model.oof_predictions_
    )
    assert set(row_names(plots.plot_importances(model, *make.data(), top=2, ax=ax))) == {"x1", "x4"}
    with pytest.raises(ValueError, match="needs a classifier"):
        plots.plot_roc(model, ax=ax)


def test_what_cannot_be_drawn_is_named(selector, ax):
    with pytest.raises(NotFittedError):
        plots.plot_trails(AntSVC(), ax=ax)
    with pytest.raises(ValueError, match="needs member_scores_"):
        plots.plot_stack(selector, ax=ax)
    with pytest.raises(ValueError, match="one of the parameters"):
        plots.plot_param_trails(selector, "kernel", ax=ax)
