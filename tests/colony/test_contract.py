"""What every colony promises of `ask`, `tell` and `run`."""

import pickle
import traceback
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from antlearn import ClassifierColony, Evaluation, FeatureColony

COLONIES = {
    "elite": partial(FeatureColony, param_space={"C": [1, 2, 4]}),
    "classic": partial(FeatureColony, param_space={"C": [1, 2, 4]}, rule="classic"),
    "classifiers": partial(ClassifierColony, final_estimators=["a", "b"]),
}
NOT_FINITE = [np.nan, np.inf, -np.inf]


@pytest.fixture(params=COLONIES)
def make(request):
    return lambda n_items=12, seed=0: COLONIES[request.param](n_items, n_ants=6, seed=seed)


def fitness(candidate):
    return 1 / (1 + len({1, 4, 7} ^ set(candidate.items)))


class Recorder:
    def __init__(self, score=fitness):
        self.score = score
        self.seen = []

    def evaluate(self, candidates):
        self.seen += candidates
        return [self.score(candidate) for candidate in candidates]


def history(colony, max_iter=8):
    recorder = Recorder()
    colony.run(recorder, max_iter=max_iter)
    return recorder.seen


def test_a_new_colony_has_no_best(make):
    colony = make()
    assert (colony.best, colony.iteration, colony.n_evaluations) == (None, 0, 0)
    assert np.isnan(colony.best_score)


def test_asking_twice_gives_the_same_candidates(make):
    colony = make()
    assert colony.ask() == colony.ask() != []


def test_run_is_ask_and_tell(make):
    stepped, looped, recorder = make(), make(), Recorder()
    while stepped.iteration < 8:
        stepped.tell(recorder.evaluate(stepped.ask()))
    assert recorder.seen == history(looped)
    assert_array_equal(stepped.trails, looped.trails)


def test_the_seed_fixes_the_history(make):
    assert history(make(seed=1)) == history(make(seed=1)) != history(make(seed=2))
    assert history(make(100, seed=None)) != history(make(100, seed=None))


def test_a_second_run_goes_on_from_the_first(make):
    colony = make()
    assert history(colony, 3) + history(colony, 5) == history(make(), 8)
    assert colony.iteration == 8


def test_found_describes_what_was_scored(make):
    recorder = Recorder()
    found = make().run(recorder, max_iter=8)
    assert found.best == max(recorder.seen, key=lambda each: (fitness(each), -len(each.items)))
    assert found.best_score == fitness(found.best)
    assert (found.n_evaluations, found.stop_reason) == (len(recorder.seen), "max_iter")
    assert all(each.items == tuple(sorted(set(each.items))) != () for each in recorder.seen)


def test_nothing_is_scored_twice_even_when_the_space_runs_out(make):
    seen = history(make(2), max_iter=50)
    assert 1 < len(seen) == len(set(seen)) <= 9


def test_fewer_items_win_a_tie(make):
    recorder = Recorder(lambda _: 0.5)
    found = make().run(recorder, max_iter=5)
    assert found.best == min(recorder.seen, key=lambda each: len(each.items))


def test_a_score_that_stands_stops_the_run(make):
    colony = make()
    found = colony.run(Recorder(lambda _: 0.5), max_iter=50, n_iter_no_change=3)
    assert (found.stop_reason, colony.iteration) == ("stagnation", 4)


@pytest.mark.parametrize("waiting", [False, True])
def test_pickling_at_every_step_changes_nothing(make, waiting):
    colony, straight, recorder = make(), make(), Recorder()
    while colony.iteration < 8:
        if not waiting:
            colony = pickle.loads(pickle.dumps(colony))
        results = recorder.evaluate(colony.ask())
        if waiting:
            colony = pickle.loads(pickle.dumps(colony))
        colony.tell(results)
    assert recorder.seen == history(straight)
    assert colony.best == straight.best
    assert_array_equal(colony.trails, straight.trails)


def test_an_evaluator_may_look_at_the_colony(make):
    colony = make()
    found = colony.run(Recorder(lambda _: colony.iteration), max_iter=2)
    assert found.best_score == 1


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt, StopIteration])
def test_an_exception_crosses_with_its_traceback_and_the_search_can_go_on(make, kind):
    error = kind("no luck")

    def broken(candidates):
        raise error

    colony = make()
    before = history(colony, 2)
    with pytest.raises(kind) as caught:
        colony.run(SimpleNamespace(evaluate=broken))
    assert caught.value is error
    assert traceback.extract_tb(caught.tb)[-1].name == "broken"
    assert before + history(colony, 6) == history(make(), 8)


@pytest.mark.parametrize("bad", NOT_FINITE)
def test_a_score_that_is_not_finite_never_wins(make, bad):
    recorder = Recorder(lambda each: bad if sum(each.items) % 2 else -1e9)
    colony = make()
    found = colony.run(recorder, max_iter=8)
    assert any(sum(each.items) % 2 for each in recorder.seen)
    assert (sum(found.best.items) % 2, found.best_score) == (0, -1e9)
    assert np.isfinite(colony.trails).all()


@pytest.mark.parametrize("bad", NOT_FINITE)
def test_a_score_that_is_not_finite_never_touches_a_trail(make, bad):
    colony = make()
    with pytest.raises(ValueError, match=r"none of the \d+ candidates got a finite score"):
        colony.run(Recorder(lambda _: bad), max_iter=3)
    assert_allclose(colony.trails, 0.9**3 if isinstance(colony, FeatureColony) else 1)


@pytest.mark.parametrize("bad", NOT_FINITE)
@pytest.mark.parametrize(("old_fails", "size"), [(True, 3), (False, 2)])
def test_a_failed_stack_earns_no_reward_on_either_side_of_eq_2(bad, old_fails, size):
    colony = ClassifierColony(1000, n_ants=1, seed=0)
    for score in [bad, 0.5] if old_fails else [0.5, bad]:
        colony.ask()
        colony.tell([score])
    assert_array_equal(colony.trails, 1)
    assert len(colony.ask()[0].items) == size


def test_tell_needs_an_ask(make):
    with pytest.raises(RuntimeError, match=r"call ask\(\) first"):
        make().tell([])


@pytest.mark.parametrize(
    ("last", "kind", "message"),
    [
        (lambda n: [], ValueError, r"got \d+ evaluations for \d+ candidates"),
        (lambda n: [0.5, 0.5], ValueError, r"got \d+ evaluations for \d+ candidates"),
        (lambda n: ["0.5"], TypeError, "must be a number"),
        (lambda n: [Evaluation(None)], TypeError, "must be a number"),
        (lambda n: [Evaluation(0.5, [1] * (n + 1))], ValueError, "weights for a candidate of"),
        (lambda n: [Evaluation(0.5, [-1] * n)], ValueError, "not negative, got -1"),
        (lambda n: [Evaluation(0.5, [np.nan] * n)], ValueError, "weights must be finite"),
    ],
)
def test_a_refused_tell_changes_nothing(make, last, kind, message):
    colony = make()
    *rest, final = colony.ask()
    with pytest.raises(kind, match=message):
        colony.tell([0.9] * len(rest) + last(len(final.items)))
    assert history(colony) == history(make())
