"""The library's messages in the words of the command line."""

import re

_ALIKE = ["min_features", "max_features", "max_cost", "max_samples", "max_time", "max_estimators"]
_FLAGS = {name: "--" + name.replace("_", "-") for name in _ALIKE} | {
    "coverage": "--interval",
    "feature_costs": "--costs",
    "n_jobs": "--jobs",
    "pos_label": "--positive",
    "random_state": "--seed",
}
#: These are plain words too, and name an option only before an equals sign.
_WORDS = "checkpoint|coverage|model|scoring|strategy|threshold"
_PHRASES = {
    r"^X (?=[a-z]+ )": "the table ",
    r"^y (?=[a-z]+ )": "the target ",
    r"\bcolumns in keep\b": "columns of --keep",
    r"\bcv (?=changed|has no split|holds out)": "the cross-validation ",
    r", or another cv$": "",
    r"\{'(\w+)': ([\d.]+)\}": r"\1=\2",
    r"\buse a regressor$": "pass --regression",
    r"\bConvert them with pandas.to_numeric.*": "Correct the cells that are not numbers",
}
#: Text in quotes is the user's, and stays as it is.
_OPTION = re.compile(
    rf"""(?<!\w)('[^']*'|"[^"]*")|(?<![\w/.])(\w+_\w+|(?:{_WORDS})(?==))(?![\w/]|\.\w)(=?)"""
)


def in_flags(message: str) -> str:
    """A message that names a flag is the command line's own, and stays as it is."""
    if re.search(r"(?<!\S)--[a-z]", message):
        return message
    message = _OPTION.sub(_as_flag, message)
    for phrase, words in _PHRASES.items():
        message = re.sub(phrase, words, message)
    return message


def _as_flag(found: re.Match[str]) -> str:
    quoted, name, sign = found.groups()
    if quoted or ("_" in name and name not in _FLAGS):
        return found[0]
    return _FLAGS.get(name, f"--{name}") + " " * len(sign)
