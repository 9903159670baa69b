"""Other ways to say which columns are real. Each returns the columns, and no model."""

import numpy as np
from scipy.stats import false_discovery_control
from sklearn.feature_selection import f_regression


def each_alone(fdr, X, y, seed):
    """Test each column by itself, with the rule of Benjamini and Hochberg."""
    return np.flatnonzero(false_discovery_control(f_regression(X, y)[1]) <= fdr), None


def ipss(selector, fdr, X, y, seed):
    """Integrated path stability selection (Melikechi and Miller), with its defaults."""
    import ipss

    np.random.seed(seed)  # noqa: NPY002
    return ipss.ipss(X, y, selector=selector, target_fdr=fdr)["selected_features"], None
