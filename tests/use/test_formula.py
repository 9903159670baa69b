"""A formula, curves and a card, worked out from their text alone."""

import json
import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from antlearn import AntPanelClassifier, AntPanelRegressor

TEXT, NUMBER = r'("(?:[^"\\]|\\.)*")', r"(-?[\d.]+(?:e[-+]\d+)?)"

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside")


def table_of(text, first):
    """Return the rows of the table whose heading starts so, cut where its headings start."""
    block = next(each for each in text.split("\n\n") if each.startswith(first))
    heading, *lines = [line for line in block.splitlines() if "  " in line]
    starts = [0, *(found.end() for found in re.finditer("  +", heading)), None]
    return [[line[a:b].strip() for a, b in pairwise(starts)] for line in lines]


def by_column(rows):
    found = {}
    for name, *cells in rows:
        found |= {json.loads(name): []} if name else {}
        found[next(reversed(found))].append(cells)
    return found


def numbers_of(column):
    return (
        (column - pd.Timestamp("1970")).dt.days
        if column.dtype.kind == "M"
        else column.astype(float)
    )


def texts_of(column):
    return column.astype(object).map(lambda each: str(each).removesuffix(".0"))


def linear_scores(text, X, n_outputs):
    (_, *constant), *terms = table_of(text, "Term")
    inputs = {json.loads(name): cells for name, *cells in table_of(text, "Column")}
    scores = np.tile(np.array(constant[:n_outputs], dtype=float), (len(X), 1))
    for term, *cells in terms:
        name, *level = map(json.loads, re.findall(TEXT, term))
        quoted = re.escape(json.dumps(name, ensure_ascii=False))
        if reference := re.search(f"{quoted}: the reference is {TEXT}", text):
            listed = map(json.loads, [reference[1], *re.findall(rf"\[{quoted} = {TEXT}\]", text)])
            value = texts_of(X[name]) == level[0] if level else ~texts_of(X[name]).isin(listed)
        elif term.startswith("["):
            value = X[name].isna()
        else:
            missing, *ends = (None if cell == "-" else float(cell) for cell in inputs[name])
            value = numbers_of(X[name]).fillna(missing).clip(*ends)
        scores += np.outer(value, np.array(cells[:n_outputs], dtype=float))
    return scores


def additive_scores(text, X, n_outputs):
    constant, *rows = table_of(text, "Column")
    scores = np.tile(np.array(constant[2:][:n_outputs], dtype=float), (len(X), 1))
    for name, own in by_column(rows).items():
        *values, last = [cells[0] for cells in own]
        parts = np.array([cells[1:][:n_outputs] for cells in own], dtype=float)
        if last == "missing or other":
            scores += parts[pd.Index(map(json.loads, values)).get_indexer(texts_of(X[name]))]
            continue
        for at, part in enumerate(parts.T):
            found = np.interp(numbers_of(X[name]), np.array(values, dtype=float), part[:-1])
            scores[:, at] += np.where(X[name].isna(), part[-1], found)
    return scores


def totals_of(text, X):
    totals = np.zeros(len(X), dtype=int)
    for name, (*bands, (missing, last)) in by_column(table_of(text, "Column")).items():
        points, column = np.full(len(X), int(missing)), X[name]
        for own, band in bands:
            if last == "missing or other":
                points[texts_of(column).isin(map(json.loads, re.findall(TEXT, band)))] = own
            elif band.startswith(("below", "any")):
                points[column.notna()] = own
            else:
                low = band.split()[0]
                is_date = column.dtype.kind == "M"
                points[
                    column >= pd.Timestamp(low) if is_date else numbers_of(column) >= float(low)
                ] = own
        totals += points
    return totals


def card_scores(text, X, _):
    base, unit = re.search(rf"score = {NUMBER} \+ {NUMBER} \* the total", text).groups()
    return float(base) + float(unit) * totals_of(text, X)[:, None]


READERS = {"linear": linear_scores, "additive": additive_scores, "points": card_scores}


@pytest.mark.parametrize("family", READERS)
def test_the_text_gives_predict(panel, task, family, rows):
    model = panel(task, family)
    text, said = model.formula(), model.predict(rows)
    scores = READERS[family](text, rows, 3 if task == "three classes" else 1).T
    if task == "two classes":
        assert text.startswith('probability of "no" = 1 / (1 + exp(-score))')
        assert_allclose(expit(scores[0]), model.predict_proba(rows)[:, 0], atol=1e-4)
        least = float(re.search(f'Predict "no" if its probability is at least {NUMBER}', text)[1])
        assert_array_equal(np.where(expit(scores[0]) >= least, "no", "yes"), said)
    elif task == "three classes":
        factors = [float(each) for _, each in re.findall(f"\n    {TEXT}: {NUMBER}", text)]
        assert_array_equal((np.exp(scores.T) * factors).argmax(axis=1), said)
    elif task == "survival":
        assert_allclose(scores[0], said, atol=1e-4)
        times, chances = np.array(re.findall(rf"S\({NUMBER}\) = {NUMBER}", text), dtype=float).T
        assert_allclose(chances ** np.exp(scores.T), model.predict_survival(rows, times), atol=1e-4)
    else:
        assert ("log scale" in text) == (task == "prices")
        names = {"score": scores[0], "exp": np.exp, "min": np.minimum, "max": np.maximum}
        found = eval(re.search("prediction = (.*)", text)[1], names)
        assert_allclose(found, said, atol=1e-4 * said.std())


def test_a_cards_table_gives_the_risk_of_each_total(panel, rows):
    model = panel("two classes", "points")
    text = model.formula()
    risks = np.array(" ".join(re.findall('\nProbability of "no" (.*)', text)).split(), dtype=float)
    assert_allclose(risks[totals_of(text, rows)], model.predict_proba(rows)[:, 0], atol=5e-4)


def test_coefficients_are_in_the_columns_own_units():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"mm": random.normal(500, 100, 300), "sex": random.choice([*"ffm"], 300)})
    y = 7 + 0.02 * X["mm"] + 3 * (X["sex"] == "m") + random.normal(size=300) / 100
    model = AntPanelRegressor(model="linear", random_state=0).fit(X, y)
    assert list(model.coefficients_) == ["mm", "sex = m", "sex is missing"]
    found = model.intercept_, model.coefficients_["mm"], model.coefficients_["sex = m"]
    assert found == pytest.approx((7, 0.02, 3), rel=0.002)


def test_ratios_are_of_the_positive_class_and_for_a_sensible_step(panel):
    model = panel("two classes", "linear")
    ratios = {term: ratio for term, _, ratio in table_of(model.formula(), "Term")}
    found = float(ratios['"ticked"']), float(ratios['"t0"'].removesuffix(" for 50 more"))
    of_yes = model.coefficients_["ticked"], 50 * model.coefficients_["t0"]
    assert found == pytest.approx(np.exp(-np.array(of_yes)), rel=0.005)
    assert ['"ticked"', "-", "-"] in [[r[0], *r[2:]] for r in table_of(model.formula(), "Column")]
    assert panel("three classes", "linear").coefficients_["t0"].shape == (3,)


def test_a_model_without_a_formula_says_what_to_ask_for_and_what_that_loses(panel):
    assert not hasattr(AntPanelClassifier(), "formula")
    with pytest.raises(AttributeError, match=r"trees.*model='additive'"):
        panel("numbers", "trees").formula()
    X = np.random.default_rng(0).normal(size=(300, 3))
    model = AntPanelRegressor(max_iter=1, random_state=0).fit(X, X[:, 0] * X[:, 1])
    with pytest.raises(AttributeError, match=r"linear scores -?0\.\d+.*against 0\.9"):
        model.formula()
