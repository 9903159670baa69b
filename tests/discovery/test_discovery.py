"""AntDiscovery finds what was planted, and nothing else."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from antlearn import AntDiscovery, plots
from antlearn._discovery.findings import q_values
from antlearn._targets.survival.parsing import survival_array
from antlearn.cli import main

KINDS = ["numbers", "classes", "four classes", "survival"]


def noise(n_rows, n_columns, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(n_rows, n_columns))).add_prefix("x"), random


def as_target(kind, hidden, random):
    hidden = np.asarray(hidden - hidden.mean())
    if kind == "survival":
        times, ends = np.exp(-hidden), np.exp(random.normal(size=len(hidden)) + 1)
        return survival_array(times < ends, np.minimum(times, ends))
    if kind == "four classes":
        return np.array(list("bdac"))[np.digitize(hidden, np.quantile(hidden, [0.2, 0.5, 0.8]))]
    return np.exp(hidden) if kind == "numbers" else hidden > 0


def found(X, y, fit=None, **options):
    return AntDiscovery(random_state=0, **options).fit(X, y, **fit or {})


def sure(model):
    return set(model.feature_names_in_[model.inclusion_probabilities_ > 0.9])


@pytest.mark.parametrize("kind", KINDS)
def test_every_shape_is_seen_in_a_raw_frame(kind):
    X, random = noise(900, 40)
    X["town"], X["constant"], X["empty"] = random.choice(list("abcdef"), 900), 1, np.nan
    X["x5"] = X["x5"].mask(random.random(900) < 0.3)
    parts = X["x0"], 1.5 * X["x1"].abs(), 2 * (X["x2"] > 1), X["x3"] * X["x4"], 2 * X["x5"].isna()
    hidden = sum(parts) + 2 * X["town"].isin(["a", "d"]) + random.normal(size=900)
    model = found(X, as_target(kind, hidden, random))
    assert sure(model) == {"x0", "x1", "x2", "x3", "x4", "x5", "town"}
    assert model.support_.sum() <= 8
    assert_array_equal(model.support_, model.q_values_ <= 0.1)
    assert_array_equal(model.inclusion_probabilities_[-2:], 0)
    assert model.transform(X).equals(X.loc[:, model.support_])


@pytest.mark.parametrize("kind", [*KINDS, "rare"])
def test_noise_seldom_gives_anything(kind):
    n_wrong = 0
    for seed in range(3):
        X, random = noise(120, 300, seed)
        hidden = 3 * random.normal(size=120)
        y = hidden > 4.5 if kind == "rare" else as_target(kind, hidden, random)
        model = found(np.exp(2 * X), y)
        n_wrong += model.support_.sum() + len([s for s in model.credible_sets_ if len(s) > 1])
    # A rate of 0.1 allows a discovery in one such table of ten.
    assert n_wrong <= 1


def test_near_copies_make_a_set_and_none_is_picked():
    X, random = noise(300, 50)
    X["x1"], X["x2"] = X["x0"], X["x0"] + X["x2"] / 1000
    y = X["x0"] + X["x3"] + X["x4"] + X["x5"] + X["x6"] + X["x7"] + random.normal(size=300)
    model = found(X.to_numpy(), y)
    assert [each for each in map(sorted, model.credible_sets_) if len(each) > 1] == [[0, 1, 2]]
    assert_allclose(model.inclusion_probabilities_[:3], 1 / 3, atol=0.07)
    assert not model.support_[:3].any()
    together = found(X, y, feature_groups=[["x0", "x1", "x2"]])
    assert together.support_[:3].all()
    assert ["x0", "x1", "x2"] in together.credible_sets_


def test_twins_do_not_share_the_shapes_of_one_effect():
    X, random = noise(2000, 4)
    X["x1"], X["town"] = 3 * X["x0"] + 1, random.choice(list("abcdefgh"), 2000)
    X["code"] = X["town"].str.upper()
    y = np.sin(3 * X["x0"]) + X["town"].map(ord) % 5 + random.normal(size=2000) / 3
    model = found(X, y)
    assert sorted(map(sorted, model.credible_sets_)) == [["code", "town"], ["x0", "x1"]]
    assert not model.support_.any()


def test_a_kept_column_is_adjusted_for_and_carries_no_other():
    X, random = noise(100, 30)
    X["x1"] = X["x0"] + X["x1"] / 100
    y = 2 * X["x0"] + X["x2"] + random.normal(size=100)
    model = found(X, y, keep=["x0", *X.columns[25:]])
    assert set(model.get_feature_names_out()) == {"x0", "x2", *X.columns[25:]}
    assert model.inclusion_probabilities_[1] < 0.3
    assert model.credible_sets_ == [["x2"]]
    assert found(X, y, keep=list(X)).support_.all()


@pytest.mark.parametrize("kind", ["numbers", "classes", "survival"])
@pytest.mark.parametrize("n_groups", [6, 40])
def test_what_groups_share_counts_once(kind, n_groups):
    X, random = noise(600, 60)
    groups = np.arange(600) % n_groups
    X = X + 3 * random.normal(size=(n_groups, 60))[groups] * (np.arange(60) > 0)
    hidden = X["x0"] + 2 * random.normal(size=n_groups)[groups] + random.normal(size=600)
    y = as_target(kind, hidden, random)
    assert sure(found(X, y, {"groups": groups})) == {"x0"}


def test_a_label_of_whole_groups_is_learned_from_their_means():
    (X, random), groups = noise(100, 40), np.arange(800) % 100
    y = (2 * X["x0"] + random.normal(size=100) > 0).to_numpy()[groups]
    X = X.iloc[groups] + random.normal(size=(800, 40)) / 2
    assert sure(found(X, y, {"groups": groups})) == {"x0"}
    assert len(sure(found(X, y))) > 3


def test_copies_and_the_size_of_weights_are_no_evidence():
    X, random = noise(80, 20)
    y = (X["x0"] / 3 + random.normal(size=80)).to_numpy()
    plain, rows = found(X, y).inclusion_probabilities_, np.arange(800) % 80
    assert_array_equal(found(X.iloc[rows], y[rows]).inclusion_probabilities_, plain)
    weights = {"sample_weight": np.r_[np.full(80, 50.0), np.zeros(80)]}
    other = found(pd.concat([X, X + 1]), np.r_[y, 9 * X["x5"]], weights)
    assert_array_equal(other.inclusion_probabilities_, plain)


def test_a_table_of_counts():
    X = pd.DataFrame([(a, b, y) for a in (0, 1) for b in (0, 1) for y in (0, 1)], columns=[*"aby"])
    counts = np.where(X["a"] == X["y"], 300, 200)
    assert sure(found(X, X.pop("y"), {"sample_weight": counts})) == {"a"}


def test_one_seed_gives_one_answer_on_any_number_of_threads():
    X, random = noise(400, 600)
    y = X["x0"] * X["x1"] + random.normal(size=400)
    one, two = found(X, y), pickle.loads(pickle.dumps(found(X, y, n_jobs=2)))
    assert_array_equal(one.inclusion_probabilities_, two.inclusion_probabilities_)
    assert sure(two) == {"x0", "x1"}


def test_ants_that_do_not_agree_say_so():
    X, random = noise(200, 20)
    X["x1"] = X["x0"]
    with pytest.warns(ConvergenceWarning, match="did not agree within 1 iter.*Raise max_iter"):
        found(X, X["x0"] + random.normal(size=200), max_iter=1)


def test_sure_columns_carry_no_unlikely_one():
    assert_allclose(q_values(np.array([0.8, 1, 1, 1, 0.55, 0.1])), [0.05, 0, 0, 0, 0.45, 0.9])


@pytest.mark.parametrize(
    "options", [{"fdr": 2}, {"task": "ranks"}, {"n_ants": 1}, {"keep": ["age"]}, {"max_samples": 1}]
)
def test_an_option_that_cannot_be_used_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        found(noise(30, 3)[0], np.arange(30), **options)


def test_the_command_line(tmp_path, capsys):
    X, random = noise(300, 20)
    X["<b>=twin"] = X["x1"]
    X["y"] = np.where(X["x0"] + X["x1"] + X["x2"] + random.normal(size=300) > 0, "ill", "well")
    X.to_csv(file := tmp_path / "table.csv", index=False)
    arguments = ["discover", str(file), "--keep", "x2", "--out", str(out := tmp_path / "out")]
    assert main(arguments) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("Found 1 real column among 20: x0; and 1 set whose members")
    assert "At least one of these 2 is real" in printed
    result = json.loads((out / "result.json").read_text("utf-8"))
    assert result["selected"] == ["x0", "x2"]
    assert sorted(map(sorted, result["credible_sets"])) == [["<b>=twin", "x1"], ["x0"]]
    assert result["inclusion_probabilities"]["x0"] > 0.99 > result["q_values"]["x1"] > 0.3
    page = (out / "report.html").read_text("utf-8")
    assert page.count("<img") == 2
    assert "&lt;b&gt;=twin" in page
    assert pd.read_csv(out / "columns.csv")["column"][0] == "x0"
    assert main(arguments) == 1
    assert "pass --overwrite" in capsys.readouterr().err


def test_a_panels_report_calls_no_column_of_noise_real(tmp_path):
    X, random = noise(100, 600)
    X.assign(y=random.normal(size=100)).to_csv(file := tmp_path / "table.csv", index=False)
    options = ["--model", "linear", "--min-features", "3", "--max-features", "3"]
    assert main(["panel", str(file), *options, "--out", str(tmp_path)]) == 0
    table = (
        (tmp_path / "report.html").read_text("utf-8").split("being real")[1].split("</table>")[0]
    )
    shown = [row.split("<td>")[3].split("<")[0] for row in table.split("<tr>")[1:]]
    assert len(shown) == 3
    assert max(float(each.split()[-1]) for each in shown) < 0.7


def test_the_plots_show_the_probabilities_and_the_trails():
    X, random = noise(200, 30)
    model = found(X.to_numpy(), X["x7"] + random.normal(size=200))
    ax = plots.plot_inclusion(model, top=4, ax=Figure().add_subplot())
    assert_allclose(
        [b.get_width() for b in ax.patches], np.sort(model.inclusion_probabilities_)[:-5:-1]
    )
    assert ax.get_yticklabels()[0].get_text() == "x7"
    ax = plots.plot_inclusion_trails(model, ax=Figure().add_subplot())
    assert ax.lines[0].get_ydata()[-1] > 0.99


@pytest.mark.parametrize("blur", [0, 0.05])
def test_a_copy_does_not_make_the_square_of_its_original(blur):
    X, random = noise(2000, 10)
    X["x1"] = blur * X["x1"] - 3 * X["x0"]
    y = X["x0"] + X["x0"] ** 2 + X["x2"] + random.normal(size=2000)
    assert found(X, y).inclusion_probabilities_[1] <= 0.5
    assert found(X, y, keep=["x0"]).inclusion_probabilities_[1] < 0.2


def test_too_many_copies_are_named():
    X, random = noise(200, 15)
    X.iloc[:, :12] = X[["x0"] * 12].to_numpy()
    with pytest.warns(UserWarning, match="'x0', 'x1', 'x2' and 9 more tell of y, but"):
        assert found(X, X["x0"] + random.normal(size=200)).credible_sets_ == []


def test_a_noisy_flag_of_a_threshold_adds_nothing():
    X, random = noise(2000, 5)
    X["x1"] = (X["x0"] > 0.25) ^ (random.random(2000) < 0.05)
    assert sure(found(X, 2 * (X["x0"] > 0.25) + random.normal(size=2000))) == {"x0"}


@pytest.mark.parametrize("kind", ["many batches", "coded batches", "pairs", "waves", "product"])
def test_columns_that_only_follow_a_kept_one_are_not_real(kind):
    (X, random), rows = noise(600, 10), np.arange(600)
    X["sex"], batches = rows % 2, rows % {"many batches": 120, "pairs": 300}.get(kind, 30)
    shared = 2 * np.sin(3 * X["x9"]) if kind == "waves" else 2 * X["x9"] * (2 * X["sex"] - 1)
    if kind not in ("waves", "product"):
        X["x9"], shared = batches, 2 * random.normal(size=300)[batches]
    X = X.astype({"x9": "category"}) if kind in ("many batches", "pairs") else X
    X[["x0", "x1", "x2", "x3"]] += np.asarray(shared)[:, None]
    y = shared + X["x4"] + random.normal(size=600)
    assert sure(found(X, y, keep=["x9", "sex"])) == {"x4", "x9", "sex"}


def test_trends_of_single_groups_are_no_evidence():
    (X, random), groups = noise(1200, 20), np.arange(1200) // 40
    trends = random.normal(size=(30, 21))[groups] * (np.arange(1200) % 40 / 10 - 2)[:, None]
    y = trends[:, 20] + random.normal(size=1200)
    assert not found(X + trends[:, :20], y, {"groups": groups}).support_.any()


def test_copies_of_common_rows_and_those_with_an_identifier_count_once():
    (X, random), rows = noise(200, 6), np.arange(1000) % 200
    y = random.random(200) < 0.5
    assert found(X.round().clip(-1, 1).iloc[rows], y[rows]).n_samples_ == 200
    assert found(X.iloc[rows].assign(id=np.arange(1000)), y[rows]).n_samples_ == 200
