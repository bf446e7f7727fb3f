import time
from contextlib import closing
from threading import Event, Thread

import pytest
import torch

from conceptx_hub.app.serving.queues import JobQueue, Progress, as_steps
from conceptx_hub.cancelling import StoppedError, check_stopped
from conceptx_hub.errors import ConceptXError


def waiting_for(event, ran):
    ran.append(event)
    while not event.wait(0.01):
        yield Progress("Working", 1, 2)
    yield "done"


def test_stopping_a_job_frees_its_place_and_a_waiting_one_never_runs():
    queue, never, ready, ran = JobQueue("tests", capacity=2), Event(), Event(), []
    with closing(queue.submit(waiting_for(never, ran)).follow()) as running:
        assert Progress("Working", 1, 2) in running
        with closing(queue.submit(waiting_for(Event(), ran)).follow()) as waiting:
            assert next(waiting).label == "Waiting in the queue"
            with pytest.raises(ConceptXError, match="queue for tests is full"):
                queue.submit(waiting_for(Event(), ran))
        later = queue.submit(waiting_for(ready, ran))
    ready.set()
    assert later.result() == "done"
    assert ran == [never, ready]


def test_work_that_reports_nothing_is_stopped_at_its_next_layer_and_no_other_work_is():
    layer, started, other_ran, endings = torch.nn.Identity(), Event(), Event(), []
    layer.register_forward_pre_hook(check_stopped)

    def read_long_prompts(_):
        started.set()
        try:
            other_ran.wait(30)
            layer(torch.zeros(1))
        except StoppedError:
            endings.append("stopped")

    def other_work():
        for _ in range(50):
            layer(torch.zeros(1))
            time.sleep(0.01)
        endings.append("finished")
        other_ran.set()

    steps = as_steps("Reading", read_long_prompts)
    next(steps)
    assert started.wait(30)
    Thread(target=other_work).start()
    steps.close()
    assert endings == ["finished", "stopped"]


@pytest.mark.parametrize("error", [ConceptXError("Too long."), RuntimeError("A bug.")])
def test_a_failure_reaches_the_caller_and_the_queue_goes_on(error):
    def fail(_):
        raise error

    queue = JobQueue("tests", capacity=2)
    for _ in range(3):
        with pytest.raises(type(error), match=str(error)):
            queue.submit(as_steps("Failing", fail)).result()
