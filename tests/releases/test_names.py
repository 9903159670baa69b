"""Every public name of e2749b5 still exists. New ones may join them.

The keys of `predict --json` and `evaluate --json` are among the answers of the saved models,
and the files of `--out` among the classic results.
"""

import pytest

from releases import answers, fits
from releases.records import FOLDER, recorded, run

NAMES = recorded("names")


def assert_none_is_lost(now, before):
    for owner, names in before.items():
        assert not set(names.split()) - set(now[owner].split()), owner


def test_every_function_class_and_method_keeps_its_parameters_in_order():
    now = answers.parameters()
    for name, parameters in NAMES["parameters"].items():
        before = parameters.split()
        assert [each for each in now[name].split() if each in before] == before, name


def test_the_colonies_and_their_records_keep_their_members():
    assert_none_is_lost(answers.members(), NAMES["members"])


@pytest.mark.parametrize("name", NAMES["fits"])
def test_a_new_fit_has_every_attribute_and_method(name):
    assert_none_is_lost(answers.names_of_fit(fits.NAMED[name].fitted()), NAMES["fits"][name])


def test_every_command_keeps_its_flags():
    now = {command: " ".join(answers.flags(command)) for command in NAMES["flags"]}
    assert_none_is_lost(now, NAMES["flags"])


@pytest.mark.parametrize("name", NAMES["results"])
def test_a_search_from_the_command_line_keeps_its_keys(name):
    assert_none_is_lost(answers.names_of_command(fits.NAMED_COMMANDS[name]), NAMES["results"][name])


def test_the_command_line_exports_a_saved_panel(tmp_path):
    run("export", FOLDER / "command-panel.skops", tmp_path / "panel.onnx")
    assert (tmp_path / "panel.onnx").stat().st_size
