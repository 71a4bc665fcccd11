import itertools

import pytest

from tongues import UsageError
from tongues.execution.allowance import allowed_cores, limited_to
from tongues.execution.cores import TASKS_AHEAD_PER_CORE, map_on_cores


def test_results_keep_their_order_and_input_is_taken_lazily():
    source = itertools.count()
    squares = map_on_cores(lambda number: number**2, source)
    assert list(itertools.islice(squares, 50)) == [number**2 for number in range(50)]
    assert next(source) <= 50 + allowed_cores() * TASKS_AHEAD_PER_CORE


def test_one_task_gets_every_core_and_many_get_one_each():
    assert list(map_on_cores(lambda _: allowed_cores(), "a")) == [allowed_cores()]
    assert list(map_on_cores(lambda _: allowed_cores(), "abc")) == [1, 1, 1]
    assert list(map_on_cores(lambda _: allowed_cores(), "a", cores=1)) == [1]


def test_a_limit_ends_with_its_block_and_cannot_be_raised_inside_it():
    before = allowed_cores()
    with limited_to(1), limited_to(64):
        assert allowed_cores() == 1
    assert allowed_cores() == before
    with pytest.raises(UsageError), limited_to(0):
        pass
