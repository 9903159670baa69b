"""The checkpoints that e2749b5 wrote resume, and give the result of a new fit."""

import json
import math
import shutil
import warnings
import zipfile

import pytest

from releases import answers, fits
from releases.records import FOLDER, assert_same, plain, run_json

#: A later selector may check its delivered subsets on the folds, which adds a few evaluations.
MOST_ADDED = 12


def journal(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("journal.json"))


def assert_resumed(stored, resumed, most_added):
    """Assert that the entries were kept, and used: a search that started again would add many."""
    before, after = journal(stored), journal(resumed)
    assert before["evaluations"]
    for part in ("evaluations", "members"):
        assert before[part].keys() <= after[part].keys()
        # That release did not make the nested fits of a small stack's estimate.
        added = [key for key in after[part].keys() - before[part] if "two folds" not in key]
        assert len(added) <= most_added
    for key, entry in before["evaluations"].items():
        assert after["evaluations"][key].get("score") == entry.get("score"), key


@pytest.mark.parametrize("name", fits.CHECKPOINTS)
def test_a_checkpoint_resumes_and_gives_the_result_of_a_new_fit(name, tmp_path):
    fit, stored = fits.CHECKPOINTS[name], FOLDER / f"{name}.checkpoint"
    copy = shutil.copy(stored, tmp_path)
    with warnings.catch_warnings(record=True, action="always") as seen:
        resumed = fit.fitted(checkpoint=copy)
    # "auto" has gained a family, so its search starts again, and keeps the entries.
    is_auto = getattr(resumed, "model", None) == "auto"
    assert is_auto == any("starts again" in str(each.message) for each in seen)
    most_added = 0 if "classic" in name or "stack" in name else MOST_ADDED
    assert_resumed(stored, copy, math.inf if is_auto else most_added)
    fresh = answers.of_search(fit, fit.fitted())
    # Another processor may break a tie in a metric of ranks the other way, for some poor candidate.
    del fresh["history"]["score"]
    assert_same(answers.of_search(fit, resumed), fresh, 1e-3)


def test_a_checkpoint_of_the_command_line_resumes_on_a_file_with_dates(tmp_path):
    arguments, stored = fits.CHECKPOINT_COMMAND.arguments(), FOLDER / "command.checkpoint"
    copy = shutil.copy(stored, tmp_path)
    resumed = run_json(*arguments, "--checkpoint", copy)
    assert "seen" in resumed["selected"]
    assert_resumed(stored, copy, MOST_ADDED)
    assert_same(plain(resumed), plain(run_json(*arguments)), 1e-3)
