"""Docstring sections that several estimators share, so that each is written once."""

from inspect import cleandoc
from string import Template
from typing import TypeVar

T = TypeVar("T", bound=type)

_SECTIONS = {
    "pos_label": """
    pos_label : label, optional
        The class that a threshold, and a named scorer such as "f1", judge against all others. Of
        two classes it is by default the label 1 if there is one, and else the second.
    """,
    "threshold": """
    threshold : float or dict, optional
        For two classes: `predict` gives the positive one from this probability on. With
        ``{"sensitivity": s}``, ``{"specificity": s}``, ``{"precision": p}`` or ``{"share": f}``, it
        is the probability that meets this aim on the held-out rows.
    """,
    "threshold_attribute": """
    threshold_ : float or None
        With two classes, the probability of the positive one from which `predict` gives it.
    """,
    "search_options": """
    n_ants, max_iter : int, optional
        The ants of a colony, and its most iterations. Each strategy has its own defaults.
    evaporation : float, default=0.1
        The share of a trail that is lost in an update.
    cv : int, splitter or iterable of splits, default=5
        A number means shuffled folds that are stratified and keep groups whole.
    n_iter_no_change : int, optional
        Stop once no colony has improved for this many iterations.
    max_time : float, optional
        Seconds for the search. The fits that are running and the final ones come on top.
    callback : callable, optional
        Called after each iteration with an object that has ``iteration``, ``max_iter``,
        ``best_score``, ``n_evaluations`` and ``elapsed``. A true result stops the ants.
    checkpoint : path, optional
        A file that records every evaluation. Fitting again with the same path resumes.
    error_score : float or "raise", default=nan
        What `history_` shows for a candidate that failed. It ranks last whatever the value.
    n_jobs : int, optional
        The evaluations made at once. The result does not depend on it.
    random_state : int or RandomState, optional
        Fixes the folds, the ants, and the estimators that have no seed of their own.
    verbose : int, default=0
        Whether to show a progress bar on standard error.
    """,
    "search_attributes": """
    estimated_score_ : float
        The score to expect on new rows, by `scoring`, or else as `score` gives it. If it could not
        be measured it is NaN, with a warning. Only "robust" has this and the next three attributes.
    estimated_interval_ : tuple of float
        The 95% interval of that score, which allows for groups and weights.
    oof_predictions_ : ndarray of shape (n_samples,)
        For each training row, the prediction of a model that was not fitted on it, and whose
        columns or members were chosen without it. It is NaN or None if the row was never held out.
    oof_probabilities_ : ndarray of shape (n_samples, n_classes) or None
        The same model's probabilities, if it has any.
    best_score_ : float
        The search's own cross-validated score of what it chose. It is optimistic.
    history_ : dict of columns
        One row for each evaluation: ``stage``, ``fold``, ``iteration``, ``items``, ``n_items``,
        ``params``, ``score``, ``fitness`` (what the colony was told) and ``error``.
        `pandas.DataFrame` takes it as it is.
    trails_ : dict
        The trails after each iteration, of the colony that saw all rows: an array for the
        ``items``, and one for each of the ``params``, whose columns are its ``levels``.
    n_evaluations_, n_iter_ : int
        The evaluations and the iterations that were made.
    stop_reason_ : {"max_iter", "max_time", "stagnation", "callback"}
        What ended the search.
    """,
    "panel_options": """
    model : str or list of str, default="auto"
        "linear" is a formula, "additive" a curve for each column, and "points" a card of whole
        points. "trees" and "kernel" also see how columns act together. A list blends those that
        earn a weight. "auto" tries all but the card, and delivers a formula or curves alone unless
        a blend is clearly better.
    monotonic_cst : dict or array-like, optional
        1 for a column with which the prediction may only rise, and -1 for only fall, by name or
        for each column. For two classes, that is the probability of the second. There is then no
        kernel.
    max_samples : int, "auto" or None, default="auto"
        The most rows of the search, as a sample that keeps rare classes. "auto" takes 5,000, or up
        to 80,000 if only those show the columns. The final fit has all, up to 30 million cells.
    """,
    "panel_attributes": """
    model_weights_ : dict
        Each family's weight in the blend.
    model_scores_ : dict
        The estimated score of each family alone, on the same columns. It is NaN for one that was
        dropped early.
    calibration_ : dict
        The terms fitted on held-out rows: the ``scale`` of the margins, and any ``factors`` on the
        classes that `predict` uses.
    coefficients_, intercept_ : dict, float
        For a linear model: each term's coefficient in its column's own unit. With two classes they
        are about the second, and with more, each is an array over them.
    curves_ : dict
        For an additive model: each column's ``knots`` or ``categories``, its part at each as
        ``values``, and that if ``missing``. The parts and `intercept_` sum as those terms do.
    points_ : dict
        For a card: the equally long lists ``column``, ``band`` and ``points``.
    """,
    "stack_options": """
    max_estimators : int, optional
        The most members of the stack. By default 6, or for "classic" no limit.
    extra_estimators : list of (str, estimator), optional
        Estimators to add to the pool, such as your own beside the default ones.
    max_samples : int, "auto" or None, default="auto"
        The most rows of the search. "auto" is 4000, or for "classic" all rows.
    """,
    "stack_attributes": """
    selected_ : list of str
        The names of the chosen members.
    named_estimators_ : Bunch
        The chosen members, fitted on all rows unless the table is large: see docs/stacking.md.
    final_estimator_ : estimator
        The meta-learner, fitted on their out-of-fold predictions.
    best_params_ : dict
        The meta-learner's name, under ``"final_estimator"``.
    pool_ : list of str
        The names of all members. The ``items`` of `history_` are positions in it.
    member_scores_ : dict
        The out-of-fold accuracy or R^2 of each member that was trained, by itself.
    baseline_score_ : float
        What `estimated_score_` is for the best single member. Only "robust" has it.
    """,
    "subset_options": """
    heuristic : {"auto", "f_score", "relief"}, callable, array-like or None, default="auto"
        The prior importance of each column. "auto" averages the F-score and ReliefF, and for a
        panel is the F-score. A callable ``heuristic(X, y)`` sees training rows only. An array that
        was computed from y makes `estimated_score_` optimistic.
    min_features, max_features : int, optional
        Bounds on the number of input columns. Every candidate obeys them.
    keep : list of int or str, optional
        Columns that every candidate has.
    feature_groups : list of lists of int or str, optional
        Columns that are in or out together.
    feature_costs : dict or array-like, optional
        What it costs to measure each column. One that a dict does not name costs 1.
    max_cost : float, optional
        The most that the chosen columns may cost together. Every candidate obeys it.
    """,
    "subset_attributes": """
    support_ : ndarray of bool of shape (n_features,)
        The chosen input columns.
    best_params_ : dict
        The chosen parameters.
    feature_importances_ : ndarray of shape (n_features,)
        The ants' preference for each column. It sums to 1.
    baseline_score_ : float
        What `estimated_score_` is for a model of all columns, whatever the bounds. Only "robust"
        has this and the next three attributes.
    selection_frequency_ : ndarray of shape (n_features,)
        The share of folds that chose each column.
    size_curve_ : dict of columns
        A row for each size within the bounds: ``n_features``, the names of the ``features``,
        their ``cost``, the estimated ``score``, its ``std`` over the folds, and its 95% interval
        from ``low`` to ``high``. `narrow` gives the model of another row.
    substitutes_ : dict
        For each chosen column's name, the names of those that could replace it at no real loss,
        best first. A column of `keep` has none.
    added_score_, added_interval_ : float, tuple of float
        With `keep`: how much `estimated_score_` lies above that of a model of the kept columns
        alone, on the same held-out rows, and the 95% interval of that gain.
    """,
}


def with_shared_docs(cls: T) -> T:
    """Fill the ``$section`` marks of a class's docstring."""
    sections = {name: cleandoc(text) for name, text in _SECTIONS.items()}
    cls.__doc__ = Template(cleandoc(cls.__doc__ or "")).substitute(sections)
    return cls
