import pydoc

from antlearn._io.saving import _TRUSTED


def test_every_class_of_ours_that_a_model_may_hold_can_be_imported():
    assert all(pydoc.locate(name) for name in _TRUSTED if name.startswith("antlearn"))
