from threading import Event

import pytest

from conceptx_hub.app.lanes import Lane, Progress, as_steps
from conceptx_hub.errors import ConceptXError


def waiting_for(event, ran):
    ran.append(event)
    while not event.wait(0.01):
        yield Progress("Working", 1, 2)
    yield "done"


def test_stopping_a_job_frees_its_place_and_a_waiting_one_never_runs():
    lane, never, ready, ran = Lane("tests", places=2), Event(), Event(), []
    with lane.submit(waiting_for(never, ran)) as running:
        assert Progress("Working", 1, 2) in running.watch()
        with lane.submit(waiting_for(Event(), ran)) as waiting:
            assert next(waiting.watch()).label == "Waiting in the queue"
            with pytest.raises(ConceptXError, match="queue for tests is full"):
                lane.submit(waiting_for(Event(), ran))
        later = lane.submit(waiting_for(ready, ran))
    ready.set()
    assert later.result() == "done"
    assert ran == [never, ready]


@pytest.mark.parametrize("error", [ConceptXError("Too long."), RuntimeError("A bug.")])
def test_a_failure_reaches_the_caller_and_the_lane_goes_on(error):
    def fail(_):
        raise error

    lane = Lane("tests", places=2)
    for _ in range(3):
        with pytest.raises(type(error), match=str(error)):
            lane.submit(as_steps("Failing", fail)).result()
