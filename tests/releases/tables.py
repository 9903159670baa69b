"""The tables behind the fixtures of e2749b5. A change here would make the fixtures useless.

NumPy never changes the stream of a `RandomState`, and the numbers are rounded, so that every
machine has the same.
"""

import numpy as np
import pandas as pd

TARGETS = ["outcome", "grade", "rare", "amount", "price", "curved", "years", "relapsed"]


def cohort(n_rows, seed):
    """Return a raw frame with every kind of column, and with a target for each task."""
    random = np.random.RandomState(seed)
    a, b, c, d, e, noise, luck = random.normal(size=(7, n_rows))
    site = random.choice(["north", "south", "Zürich"], n_rows)
    stage = random.choice(["I", "II", "III"], n_rows)
    smoker = random.rand(n_rows) < 0.4
    days = random.randint(0, 700, n_rows)
    ward = random.randint(0, 20, n_rows)
    risk = a + 1.2 * (b > 0) + 1.3 * (site == "north") + smoker + (stage == "III")
    risk += days / 350 + ward / 12 - 3.4
    relapse = random.exponential(4 * np.exp(-risk))
    last_visit = random.uniform(2, 8, n_rows)
    columns = {
        "age": (60 + 10 * a).round(),
        "marker": np.where(random.rand(n_rows) < 0.12, np.nan, b.round(2)),
        "dose": np.exp(c).round(2),
        "pulse": d.round(2),
        "noise": e.round(2),
        "site": pd.Series(site, dtype=object).mask(random.rand(n_rows) < 0.08),
        "stage": pd.Categorical(stage, ["I", "II", "III"]),
        "smoker": smoker,
        "seen": pd.Series((np.datetime64("2021-01-01") + days).astype("datetime64[ns]")),
        "ward": pd.Series([f"w{each:02}" for each in ward], dtype=object),
        "outcome": np.where(risk + noise / 2 > 0.3, "ill", "well"),
        "grade": np.array(["low", "middle", "high"])[np.digitize(risk + noise / 2, [-0.7, 0.7])],
        "rare": (a + d + luck / 3 > 1.8).astype(int),
        "amount": (10 * risk + 4 * noise).round(2),
        "price": (100 * np.exp(0.8 * risk + noise / 4)).round(2),
        "curved": (2 * np.sin(1.5 * a) + a * d + 2 * (c > 0.3) + e + luck / 3).round(2),
        "years": np.minimum(relapse, last_visit).round(2),
        "relapsed": relapse < last_visit,
    }
    columns["seen"] = columns["seen"].mask(random.rand(n_rows) < 0.06)
    return pd.DataFrame(columns)


def table(form, target, n_rows=90, seed=0):
    """Return X and y. X is a "raw" frame, a frame of "numbers" or an unnamed "array"."""
    rows = cohort(n_rows, seed)
    X = rows.drop(columns=TARGETS)
    if form != "raw":
        X = X[["age", "marker", "dose", "pulse", "noise", "smoker"]].astype(float).fillna(0)
        X["age"] = ((X["age"] - 60) / 10).round(1)
    if target == "survival":
        y = pd.DataFrame({"event": rows["relapsed"], "time": rows["years"]})
    else:
        y = rows[target].to_numpy() if form == "array" else rows[target]
    return X.to_numpy() if form == "array" else X, y


def new_rows(form, target):
    """Return rows that no fit saw. Among the first are an unseen category and a far value."""
    X, y = table(form, target, 40, seed=1)
    if form == "raw":
        X.loc[0, "site"], X.loc[1, "age"] = "east", 400
        X.loc[2, "marker"], X.loc[3, "seen"], X.loc[4, "site"] = np.nan, pd.NaT, np.nan
    return X, y


def write_csv(path, n_rows, seed):
    """Write a cohort with semicolons, decimal commas, days first and a word for a missing value."""
    rows = cohort(n_rows, seed)
    rows.insert(0, "patient", [f"{seed}{number:03}" for number in range(n_rows)])
    rows["stage"] = rows["stage"].cat.codes + 1
    rows["relapsed"] = np.where(rows["relapsed"], "relapse", "none")
    options = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y", "na_rep": "unknown"}
    rows.to_csv(path, index=False, lineterminator="\n", **options)


def read_csv(path):
    """Return such a file as a model from the command line takes it in Python."""
    text = dict.fromkeys(["site", "stage", "smoker", "ward"], object)
    rows = pd.read_csv(path, sep=";", decimal=",", na_values=["unknown"], dtype=text)
    return rows.assign(seen=pd.to_datetime(rows["seen"], format="%d.%m.%Y"))
