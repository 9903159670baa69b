"""A saved model, as the commands that apply it see it."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from antlearn._io.archive import read_panel
from antlearn._types import Estimator
from antlearn.cli._labels import positive_class


@dataclass(frozen=True)
class Saved:
    #: An estimator, or else a `Panel`, which predicts by the same methods.
    model: Any
    metadata: dict[str, Any]
    #: The columns that it must be given, and whether `fit` knew them by these names.
    columns: list[str]
    has_names: bool
    classes: list[Any] | None
    pos_label: Any

    @classmethod
    def to_predict(cls, path: Path) -> Self:
        """A panel needs neither scikit-learn nor skops, which take most of a second each."""
        panel, metadata = read_panel(path)
        if panel is None:
            return cls.whole(path)
        names = panel.names if panel.has_names else [f"x{at}" for at in range(panel.n_columns)]
        blend = panel.blend
        classes = None if blend.classes is None else blend.classes.tolist()
        positive = None if classes is None or blend.positive is None else classes[blend.positive]
        return cls(panel, metadata, names, panel.has_names, classes, positive)

    @classmethod
    def whole(cls, path: Path) -> Self:
        from antlearn._io.saving import column_names, read_model

        model: Estimator
        model, metadata = read_model(path)
        has_names, names = hasattr(model, "feature_names_in_"), column_names(model)
        if has_names and hasattr(model, "support_"):
            names = list(model.get_feature_names_out())
        classes = model.classes_.tolist() if hasattr(model, "classes_") else None
        return cls(model, metadata, names, has_names, classes, model.pos_label)


def require_probabilities(saved: Saved) -> None:
    if saved.classes is None:
        kind = "survival model" if "event" in saved.metadata else "regression"
        raise ValueError(f"--probabilities and --threshold need classes, and this is a {kind}")
    try:
        _ = saved.model.predict_proba
    except AttributeError as error:
        raise ValueError(f"--probabilities and --threshold cannot be used. {error}") from error


def positive_position(saved: Saved, args: Namespace) -> int:
    """Of the class that --threshold is about."""
    classes = saved.classes or []
    label = saved.pos_label if args.positive is None else positive_class(args.positive, classes)
    if label is None and len(classes) > 2:
        raise ValueError(f"--threshold needs --positive, to name one of {len(classes)} classes")
    return 1 if label is None else classes.index(label)
