"""A classic search gives what it gave in e2749b5, since the published method never changes."""

import pytest

from releases import answers, fits
from releases.records import assert_same, recorded

RESULTS = recorded("classic")
#: The solver of an SVM stops at 0.001, and where exactly depends on the processor's rounding.
SVM_TOLERANCE = 5e-3


@pytest.mark.parametrize("name", fits.CLASSICS)
def test_a_classic_search_takes_the_same_course_to_the_same_model(name):
    fit = fits.CLASSICS[name]
    has_svm = name.startswith(("svc", "svr")) or name == "stack-numbers-default"
    found = answers.of_search(fit, fit.fitted())
    assert_same(found, RESULTS[name], SVM_TOLERANCE if has_svm else 1e-5)


def test_a_classic_search_from_the_command_line_gives_the_same_result(tmp_path):
    assert_same(answers.of_classic_command(tmp_path), RESULTS["command"], 1e-5)
