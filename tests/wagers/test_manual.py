import doctest
from pathlib import Path


def test_the_examples_in_the_manual_hold():
    failed, tried = doctest.testfile(str(Path(__file__).parents[2] / "docs/wagers.md"), module_relative=False)
    assert tried > 0 and failed == 0
