"""Any model but a panel, in the format of skops, whichever release of scikit-learn saved it."""

import copy
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, is_dataclass
from functools import partial
from importlib import import_module
from io import BytesIO
from typing import Any

import numpy as np
import sklearn
from sklearn.base import BaseEstimator
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.utils.metadata_routing import MetadataRequest

from antlearn._io.archive import Refusal
from antlearn._io.plain import OTHERS, Records, fields_of
from antlearn._io.sklearn_releases import (
    TreeState,
    brought_up_to_date,
    calibrated_as_saved,
    release,
)

#: The values that skops cannot store, by their tags in `OTHERS`.
_UNSTORABLE = ("interval", "timestamp", "date", "duration", "period", "decimal")
#: The parts of scikit-learn's wrappers that are not estimators, and may hold what must change.
_OTHER_RECORDS = ("_CalibratedClassifier", "_CurveScorer", "_PassthroughScorer", "_Scorer")
_SAVED_BY = re.compile(rb'"_sklearn_version": \{[^}]*?"content": "\\"([^\\]+)')


@dataclass
class Simplified:
    """A stand-in, in a file, for a value that skops would lose, or for one of our records."""

    tag: str
    value: Any


def dumps(model: Any, trusted: Collection[str], records: Records) -> bytes:
    """Serialise a model with skops, and raise an error unless it can be loaded again."""
    content: bytes = _skops().dumps(
        rewritten(model, partial(_simplified, records)), compression=zipfile.ZIP_DEFLATED
    )
    if untrusted := _untrusted(content, trusted):
        raise TypeError(f"it holds {', '.join(untrusted)}, which load_model does not trust")
    _skops().loads(content, trusted=[*trusted, _name(Simplified)])
    return content


def loads(
    file: zipfile.ZipFile, trusted: Collection[str], records: Records, renamed: Mapping[str, type]
) -> Any:
    """Read a model. `renamed` has the class to take for each path that no longer exists."""
    trusted = [*trusted, *map(_name, [*records.values(), *renamed.values()])]
    schema, content = file.read("schema.json"), BytesIO()
    with zipfile.ZipFile(content, "w") as changed:
        for name in file.namelist():
            is_schema = name == "schema.json"
            changed.writestr(
                name,
                json.dumps(json.loads(schema, object_hook=partial(_renamed, renamed)))
                if is_schema
                else file.read(name),
            )
    now = sklearn.__version__
    saved = found[1].decode() if (found := _SAVED_BY.search(schema)) else now
    if untrusted := _untrusted(content.getvalue(), [*trusted, _name(TreeState)]):
        if saved != now and untrusted[0].startswith("sklearn."):
            raise _of_another_release(saved, f"it does not know {untrusted[0]}")
        raise Refusal(
            f"was not loaded, because it holds {untrusted[0]}, which antlearn never saves"
        )
    try:
        with warnings.catch_warnings():
            # The releases that the tests cover are brought up to date, and need no warning.
            if release(saved) <= release(now) <= (1, 10):
                warnings.simplefilter("ignore", InconsistentVersionWarning)
            own = [*trusted, _name(Simplified), _name(TreeState)]
            model = _skops().loads(content.getvalue(), trusted=own)
            model = rewritten(model, partial(_restored, records))
        if (release(saved) < (1, 10)) != (release(now) < (1, 10)):
            model = rewritten(model, calibrated_as_saved)
    except Exception as error:
        if saved != now:
            raise _of_another_release(saved, error) from error
        raise
    return model


def _skops() -> Any:
    """Import skops only when it is needed: that takes a second, and a panel does without it."""
    return import_module("skops.io")


def _of_another_release(saved: str, cause: object) -> Refusal:
    return Refusal(
        f"was saved with scikit-learn {saved}, and {sklearn.__version__} cannot rebuild it "
        f"({cause}): load it with {saved}"
    )


def _name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


def _untrusted(content: bytes, trusted: Collection[str]) -> list[str]:
    return sorted(set(_skops().get_untrusted_types(data=content)) - {*trusted, _name(Simplified)})


def rewritten(value: Any, change: Callable[[Any], Any], within: tuple[int, ...] = ()) -> Any:
    """Apply `change` to each part of a value, innermost first. A changed container is a copy."""
    if isinstance(value, str | int | float | None) or id(value) in within:
        return value
    is_objects = isinstance(value, np.ndarray) and value.dtype == object
    is_record = isinstance(value, BaseEstimator) or (
        is_dataclass(value) and not isinstance(value, type)
    )
    is_record = is_record or type(value).__name__ in _OTHER_RECORDS
    parts: Any = ()
    if isinstance(value, dict) or is_record:
        parts = (vars(value) if is_record else value).items()
    elif type(value) in (list, tuple) or is_objects:
        parts = np.ndenumerate(value) if is_objects else enumerate(value)
    inner = (*within, id(value))
    changes = {k: new for k, old in parts if (new := rewritten(old, change, inner)) is not old}
    if changes and type(value) is tuple:
        value = tuple(changes.get(at, each) for at, each in enumerate(value))
    elif changes:
        value = copy.copy(value)
        for key, new in changes.items():
            (vars(value) if is_record else value)[key] = new
    return change(value)


def _simplified(records: Records, value: Any) -> Any:
    simplified = partial(_simplified, records)
    if (own := fields_of(value, records)) is not None:
        return Simplified(type(value).__name__, rewritten(own, simplified))
    # JSON would write a key as text, and skops would read "False" back as True.
    if type(value) is dict and not all(type(key) in (str, int, float) for key in value):
        return Simplified("dict", rewritten(OTHERS["dict"][1](value), simplified))
    # A request refers to the estimator that holds it, and skops cannot store a cycle.
    if isinstance(value, MetadataRequest):
        methods = {m: each for m, each in vars(value).items() if hasattr(each, "add_request")}
        return Simplified("requests", {m: dict(each.requests) for m, each in methods.items()})
    for tag in _UNSTORABLE:
        if isinstance(value, OTHERS[tag][0]):
            return Simplified(tag, rewritten(OTHERS[tag][1](value), simplified))
    return value


def _renamed(renamed: Mapping[str, type], node: dict[str, Any]) -> dict[str, Any]:
    """Return a node of a file with the path of the class that reads it today."""
    if kind := renamed.get(f"{node.get('__module__')}.{node.get('__class__')}"):
        return node | {"__class__": kind.__name__, "__module__": kind.__module__}
    if node.get("__loader__") != "TreeNode":
        return node
    own = {
        "__class__": TreeState.__name__,
        "__module__": TreeState.__module__,
        "__loader__": "ObjectNode",
    }
    return {key: each for key, each in node.items() if key != "__reduce__"} | own


def _restored(records: Records, value: Any) -> Any:
    if isinstance(value, Simplified):
        if value.tag in records:
            return records[value.tag](**value.value)
        return (_requests if value.tag == "requests" else OTHERS[value.tag][2])(value.value)
    return brought_up_to_date(value)


def _requests(by_method: dict[str, dict[str, Any]]) -> MetadataRequest:
    found = MetadataRequest(owner="a loaded estimator")
    for method, requests in by_method.items():
        for name, alias in requests.items():
            vars(found)[method].add_request(param=name, alias=alias)
    return found
