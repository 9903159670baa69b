"""A saved model, as the commands that apply it see it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from antlearn._data.columns import match_values
from antlearn._data.schema import FileSettings, Schema
from antlearn._io.archive import load_panel
from antlearn._text import quote_names
from antlearn._types import Array


@dataclass(frozen=True)
class SavedModel:
    #: An estimator, or else a `Panel`, which predicts by the same methods.
    model: Any
    schema: Schema
    settings: FileSettings
    classes: list[Any] | None
    pos_label: Any

    @classmethod
    def to_predict(cls, path: Path) -> Self:
        """Load a panel without scikit-learn, which takes a second to import, and others whole."""
        panel, settings = load_panel(path)
        if panel is None:
            return cls.whole(path)
        labels, positive = class_list(panel.classes), panel.decision.positive
        pos_label = None if labels is None or positive is None else labels[positive]
        return cls(panel, panel.schema, settings, labels, pos_label)

    @classmethod
    def whole(cls, path: Path) -> Self:
        """Load the whole estimator, which imports scikit-learn."""
        from antlearn._io.saving import load_model

        return cls.of(load_model(path))

    @classmethod
    def of(cls, model: Any) -> Self:
        from antlearn._estimators.result import positive_label, result_of
        from antlearn._targets.kinds import task_of

        result = result_of(model)
        classes = class_list(task_of(model).classes)
        return cls(model, result.schema, result.file_settings, classes, positive_label(model))


def require_probabilities(saved: SavedModel) -> None:
    if saved.classes is None:
        kind = "survival model" if saved.settings.event else "regression"
        raise ValueError(f"--probabilities and --threshold need classes, and this is a {kind}")
    try:
        _ = saved.model.predict_proba
    except AttributeError as error:
        raise ValueError(f"--probabilities and --threshold cannot be used. {error}") from error


def positive_position(saved: SavedModel, text: str | None) -> int:
    """Return the position, among the classes, of the one that --threshold is about."""
    classes = saved.classes or []
    label = saved.pos_label if text is None else positive_class(text, classes)
    if label is None and len(classes) > 2:
        raise ValueError(f"--threshold needs --positive, to name one of {len(classes)} classes")
    return 1 if label is None else classes.index(label)


def class_list(classes: Array | None) -> list[Any] | None:
    """Return the classes as plain values, or None for a regression."""
    return None if classes is None else list(classes.tolist())


def positive_class(text: str, classes: list[Any] | None) -> Any:
    """Return the class that ``--positive`` names."""
    if not classes:
        raise ValueError("--positive names a class, and this is a regression")
    if not (found := match_values([text], classes)):
        known = quote_names(list(map(str, classes)))
        raise ValueError(f"--positive {text!r} is not one of the classes {known}")
    return found[text]
