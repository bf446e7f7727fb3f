"""Run each GPU function through ZeroGPU's own forking and pickling. Only its scheduler and CUDA are stood in for."""

import multiprocessing
import os
import time
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import Mock

import gradio as gr
import numpy as np
import pytest

from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving import gpu
from conceptx_hub.app.serving.checks import checked_plan, checked_trace
from conceptx_hub.app.serving.queues import Progress
from conceptx_hub.audit.provenance import Request
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.sources import frame_table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.tracing.checking.checker import load_models
from conceptx_hub.tracing.cost import Cost

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

TEXTS = ["You are an idiot.", "Thank you.", "What a fool.", "Nice work."]


@pytest.fixture
def plan():
    return checked_plan("Describe a dog.", "dog", None, "remove", 8, 4)


@pytest.fixture
def scheduler(monkeypatch):
    import spaces.zero

    # Its patches to torch cannot even be imported without a CUDA build.
    monkeypatch.setattr(spaces.zero, "torch", Mock(size=lambda: 0), raising=False)
    from spaces.zero import wrappers

    scheduler = Mock(get_duration_seconds=lambda *_: 600)
    scheduler.schedule.return_value = SimpleNamespace(allowToken="", nvidiaIndex=0, nvidiaUUID="", idle=True)
    monkeypatch.setattr(wrappers, "client", scheduler)
    others = set(multiprocessing.active_children())
    yield scheduler
    for worker in set(multiprocessing.active_children()) - others:
        worker.kill()


@pytest.fixture
def engine(explainer, conceptx, scheduler):
    from spaces.zero.wrappers import generator_function_wrapper

    load_models()
    return Engine(explainer, conceptx, gpu=lambda work, duration: generator_function_wrapper(work, duration, None))


def test_each_request_makes_one_forked_call_with_the_librarys_answer(engine, scheduler, conceptx, plan):
    def result(job):
        job.future.result(120)
        scheduler.schedule.assert_called_once()
        assert 0 < scheduler.schedule.call_args.kwargs["duration"].total_seconds() < 20
        scheduler.schedule.reset_mock()
        return job.result()

    explanation, expected = result(engine.explain(plan)), conceptx.run(plan)
    assert explanation.response == expected.response
    assert explanation.top.value == pytest.approx(expected.top.value, abs=1e-3)
    for start in (plan, explanation):
        assert result(engine.steer(start, None, "cat")).edited_prompt == "Describe a cat."
    chat = [{"role": "system", "content": "The sofa is blue. The code is 7431."}, {"role": "user", "content": "Code?"}]
    [trace] = result(engine.trace(checked_trace(chat, "The code is 7431.")))
    assert (trace.top[0].text, trace.finding) == ("The code is 7431.", "supported")


def test_comments_files_and_audits_cost_no_quota(engine, scheduler, explainer):
    toxicity = pytest.approx([one.toxicity for one in explainer.explain(TEXTS)], abs=1e-4)
    assert [one.toxicity for one in engine.score(TEXTS).result()] == toxicity
    assert [one.toxicity for one in engine.score(TEXTS, brief=True).result()] == toxicity
    audit = engine.audit(Corpus(TEXTS, np.array([1.0, 0, 0, 1])), frame_table(TEXTS), Request(), []).result()
    assert "4 comments from a list" in audit.to_html()
    scheduler.schedule.assert_not_called()


@pytest.mark.parametrize(("zero_gpu", "device"), [(lambda work, duration: work, "cpu"), (None, None)])
@pytest.mark.parametrize("multilingual", [None, "some/pair"])
def test_on_zerogpu_classifiers_load_on_the_cpu_and_the_checker_before_the_fork(
    explainer, conceptx, monkeypatch, zero_gpu, device, multilingual
):
    load, load_checker = Mock(return_value=explainer), Mock()
    monkeypatch.setattr(ToxicityExplainer, "from_pretrained", load)
    monkeypatch.setattr("conceptx_hub.app.engine.ConceptX", lambda _: conceptx)
    monkeypatch.setattr("conceptx_hub.app.engine.load_models", load_checker)
    Engine.load(gpu=zero_gpu, multilingual=multilingual)
    assert [call.kwargs["device"] for call in load.call_args_list] == [device, device]
    load_checker.assert_called_once()


def test_a_quota_refusal_keeps_its_words(engine, scheduler, plan):
    scheduler.schedule.side_effect = gr.Error("You have exceeded your ZeroGPU quota.")
    with pytest.raises(gr.Error, match="exceeded your ZeroGPU quota"):
        engine.explain(plan).result()


def test_a_refusal_keeps_its_words_across_the_fork(engine, conceptx, plan, monkeypatch):
    def refuse(*_):
        raise ConceptXError(f"Refused by {os.getpid()}.")

    monkeypatch.setattr(conceptx.llm, "script", refuse)
    with pytest.raises(ConceptXError, match=rf"Refused by (?!{os.getpid()}\.)\d+"):
        engine.explain(plan).result()


def test_progress_and_stop_cross_the_fork(engine, conceptx, plan, monkeypatch):
    stopped = multiprocessing.get_context("fork").Event()

    def slow(prompts, report):
        try:
            for _ in range(2_000):
                report(1)
                time.sleep(0.05)
        finally:
            stopped.set()

    monkeypatch.setattr(conceptx.llm, "script", slow)
    with closing(engine.explain(plan).follow()) as progress:
        assert Progress("Generating responses", 1, plan.generations) in progress
    assert stopped.wait(30)


def test_bookings_grow_with_the_input_and_fit_a_visitors_quota(plan):
    largest = checked_plan(" ".join(f"dog{number}" for number in range(280)), None, None, "remove", 128, 128)
    assert gpu.explaining_seconds(plan) < gpu.explaining_seconds(largest) < gpu.steering_seconds(largest) <= 80
    wide = checked_plan(
        " ".join("\U00020000" * 30 + str(number) for number in range(60)), None, None, "remove", 128, 128
    )
    assert gpu.explaining_seconds(wide) <= gpu.steering_seconds(wide) <= 80
    assert gpu.tracing_seconds(Cost(local_tokens=500)) < gpu.tracing_seconds(Cost(local_tokens=10**6)) == 80
