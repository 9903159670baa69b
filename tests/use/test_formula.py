"""The formula, worked out from its text alone."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from antlearn import AntPanelClassifier, AntPanelRegressor

TEXT, NUMBER = r'("(?:[^"\\]|\\.)*")', r"(-?[\d.]+(?:e[-+]\d+)?)"


def value_of(term, text, X):
    name, *level = map(json.loads, re.findall(TEXT, term))
    quoted, column = json.dumps(name, ensure_ascii=False), X[name]
    [rules] = [line for line in text.splitlines() if line.startswith(f"{quoted}: ")]
    if reference := re.search(f"the reference is {TEXT}", rules):
        listed = [reference[1], *re.findall(rf"\[{re.escape(quoted)} = {TEXT}\]", text)]
        texts = column.astype(object).map(lambda each: str(each).removesuffix(".0"))
        return texts == level[0] if level else ~texts.isin(map(json.loads, listed))
    if term.startswith("["):
        return column.isna()
    if "in days since 1970" in rules:
        column = (column - pd.Timestamp("1970")).dt.days
    used = {
        word: float(n) for word, n in re.findall(f"if (missing, use|below|above) {NUMBER}", rules)
    }
    return (
        column.astype(float).fillna(used["missing, use"]).clip(used.get("below"), used.get("above"))
    )


def scores_of(text, X):
    scores = []
    for line in text.split("\n\n")[0].splitlines():
        if first := re.fullmatch(f"score(?: of {TEXT})? = {NUMBER}", line):
            scores.append(np.full(len(X), float(first[2])))
        else:
            sign, size, term = re.fullmatch(r"    (.) (\S+) \* (.*?)(?:    \(.*\))?", line).groups()
            scores[-1] += float(sign + size) * value_of(term, text, X).to_numpy(float)
    return np.array(scores)


def test_the_text_gives_predict(panel, task, rows):
    model = panel(task, "linear")
    text, said = model.formula(), model.predict(rows)
    scores = scores_of(text, rows)
    if task == "two classes":
        assert 'probability of "yes" = 1 / (1 + exp(-score))' in text
        assert_allclose(expit(scores[0]), model.predict_proba(rows)[:, 1], atol=1e-4)
        least = float(re.search(f'Predict "no" if its probability is at least {NUMBER}', text)[1])
        assert_array_equal(np.where(expit(-scores[0]) >= least, "no", "yes"), said)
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


def test_coefficients_are_in_the_columns_own_units():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"mm": random.normal(500, 100, 300), "sex": random.choice([*"ffm"], 300)})
    y = 7 + 0.02 * X["mm"] + 3 * (X["sex"] == "m") + random.normal(size=300) / 100
    model = AntPanelRegressor(model="linear", random_state=0).fit(X, y)
    assert list(model.coefficients_) == ["mm", "sex = m", "sex is missing"]
    found = model.intercept_, model.coefficients_["mm"], model.coefficients_["sex = m"]
    assert found == pytest.approx((7, 0.02, 3), rel=0.002)


def test_ratios_and_who_has_a_formula(panel):
    model = panel("survival", "linear")
    ratio = re.search(r'"ticked"    \(hazard ratio (.*)\)', model.formula())[1]
    assert float(ratio) == pytest.approx(np.exp(model.coefficients_["ticked"]), rel=0.005)
    assert panel("three classes", "linear").coefficients_["t0"].shape == (3,)
    assert not hasattr(AntPanelClassifier(), "formula")
