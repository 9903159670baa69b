"""Make the small problems of tests/learners/answers, and record WEKA's probabilities for them."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from weka import COMMANDS, JAR, ask_weka, read_answers, to_arff

FOLDER = Path(__file__).parents[1] / "tests" / "learners" / "answers"
LEARNERS = ["one_r", "c45", "part", "kstar", "naive_bayes"]
N_TRAIN, N_TEST = 150, 40
#: The numeric columns, nominal columns, classes and share of gaps of each problem.
PROBLEMS = {
    "numeric": (4, 0, 3, 0.0),
    "nominal": (0, 6, 2, 0.0),
    "mixed": (3, 3, 3, 0.0),
    "gaps": (3, 3, 2, 0.15),
}


def make(
    n_numeric: int, n_nominal: int, n_classes: int, gaps: float, random: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each column adds to a noisy score for each class, and the highest score wins."""
    n_rows = N_TRAIN + N_TEST
    columns, scores = {}, random.normal(0, 0.7, (n_rows, n_classes))
    for at in range(n_numeric):
        columns[f"x{at}"] = values = random.normal(size=n_rows).round(1 + at % 2)
        scores += np.sin(2 * values[:, None] + random.uniform(0, 6, n_classes))
    for at in range(n_nominal):
        codes = random.integers(arity := 2 + at % 3, size=n_rows)
        columns[f"c{at}"] = pd.Categorical.from_codes(codes, list("abcd"[:arity]))
        scores += random.normal(size=(arity, n_classes))[codes]
    X = pd.DataFrame(columns)
    return X.mask(random.random(X.shape) < gaps), (scores - scores.mean(axis=0)).argmax(axis=1)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--jar", type=Path, default=JAR)
    jar = options.parse_args().jar
    FOLDER.mkdir(exist_ok=True)
    for seed, (name, shape) in enumerate(PROBLEMS.items()):
        X, y = make(*shape, np.random.default_rng(seed))
        parts = slice(N_TRAIN), slice(N_TRAIN, None)
        files = [to_arff(X[rows], y[rows], y.max() + 1) for rows in parts]
        X[:N_TRAIN].assign(y=y[:N_TRAIN]).to_csv(FOLDER / f"{name}-train.csv", index=False)
        test = X[N_TRAIN:]
        for learner in LEARNERS:
            _, answers = read_answers(ask_weka(jar, COMMANDS[learner], *files))
            test = test.assign(**{f"{learner}:{at}": p for at, p in enumerate(answers.T)})
        test.to_csv(FOLDER / f"{name}-test.csv", index=False)


if __name__ == "__main__":
    main()
