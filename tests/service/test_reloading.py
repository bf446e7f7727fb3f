"""Reloads, shown by holding a model or a load still. tests/cli/test_api.py sends the real signal."""

import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from threading import Semaphore

import numpy as np
import pytest

from conceptx_hub import ToxicityExplainer
from conceptx_hub.service.loading import Loader
from conceptx_hub.service.scale import Scale, scale_for
from conceptx_hub.toxicity.learned import Learned
from conceptx_hub.toxicity.manifest import SMALL
from conceptx_hub.toxicity.policy import Policy
from tests.service.perspective.test_clients import summary
from tests.service.perspective.test_multipart import HEADERS, part
from tests.service.running import ANALYZE, INSULT, SPANISH, THANKS, Gate, comment, in_each_protocol, running, wait_until

PATH = "/v1/toxicity"


def reload(service, wakeups):
    before = service.metric("conceptx_reloads_total")
    wakeups.put("reload")
    wait_until(lambda: service.metric("conceptx_reloads_total") > before)
    return service.get("/health").json()


def with_scale(explainer):
    return explainer, scale_for(explainer.scorer.manifest)


def test_a_request_is_scored_wholly_by_what_its_reply_names(gate, small):
    """The new policy blocks a word that is in every text, and the new scale has another TOXICITY."""
    new = ToxicityExplainer(small.scorer, Policy(block=["answer"], name="strict"), "new")
    loads = iter([with_scale(gate.explainer), (new, Scale.unscaled(small.scorer.manifest))])
    texts, wakeups = [f"hold {number} {THANKS}" for number in range(400)], SimpleQueue()
    batch = "".join(part(body=comment(text)) for text in texts) + "--b--"
    with running(loads.__next__, wakeups=wakeups) as service, ThreadPoolExecutor(5) as pool:
        held = [
            pool.submit(service.send_json, PATH, {"texts": texts}),
            pool.submit(service.post, "/batch", content=batch, headers=HEADERS),
            *(pool.submit(service.send_json, *request) for request in in_each_protocol(texts[0]).items()),
        ]
        wait_until(lambda: service.metric("conceptx_queued_requests") == 5)
        health = reload(service, wakeups)
        ours, perspective, openai = (service.send_json(*one).json() for one in in_each_protocol(THANKS).items())
        gate.opened.set()
        large, parts, *others = (reply.result().raise_for_status() for reply in held)
    named = {"model": f"new@{small.fingerprint}", "policy": f"strict@{new.policy.fingerprint}"}
    assert all(named.items() <= reply.items() for reply in (health, ours, perspective))
    assert (ours["results"][0]["toxic"], summary(perspective), openai["model"]) == (True, 1, named["model"])

    old = f"unnamed@{small.fingerprint}"
    assert {(reply.json()["model"], reply.json().get("policy")) for reply in (large, *others)} == {(old, None)}
    assert [result["action"] for result in large.json()["results"]] == ["allow"] * 400
    assert parts.text.count(f'"action": "allow", "model": "{old}"') == 400
    toxicity = small.explain(texts[0]).toxicity
    on_old_scale = scale_for(small.scorer.manifest).curves["TOXICITY"]({"toxicity": toxicity})
    assert summary(others[1].json()) == pytest.approx(on_old_scale, rel=0.1) != toxicity


def test_a_load_holds_up_no_request_and_wakeups_during_it_bring_one_more(small):
    def load():
        loads.append(name := f"load-{len(loads)}")
        assert may_finish.acquire(timeout=60)
        return with_scale(ToxicityExplainer(small.scorer, name=name))

    loads, may_finish, wakeups = [], Semaphore(1), SimpleQueue()
    wakeups.put("reload")  # As during the start.
    with running(load, wakeups=wakeups) as service:
        wait_until(lambda: len(loads) == 2)
        for _ in range(3):
            wakeups.put("reload")
        assert service.send_json(PATH, {"texts": [THANKS]}).json()["model"].startswith("load-0@")
        may_finish.release(9)
        wait_until(lambda: service.metric("conceptx_reloads_total", outcome="ok") == 2)
        assert service.get("/health").json()["model"].startswith("load-2@")
    assert len(loads) == 3


def test_an_old_model_is_freed_even_after_a_failed_request(small):
    def load():
        gate = Gate(small)
        explainer, gate.explainer = gate.explainer, None
        backends.append(weakref.ref(gate))
        return with_scale(explainer)

    backends, wakeups = [], SimpleQueue()
    with running(load, wakeups=wakeups) as service:
        for text in (INSULT, f"{THANKS} " * 100, "explode"):
            for request in in_each_protocol(text).items():
                service.send_json(*request)
        reload(service, wakeups)
        wait_until(lambda: backends[0]() is None)
        assert backends[1]()


def test_a_policy_switches_the_model_and_a_broken_policy_or_scale_changes_nothing(tmp_path, small, caplog):
    def spanish():
        reply = service.send_json(PATH, {"texts": [SPANISH]}).json()
        return reply["model"].partition("@")[0], reply["results"][0]["action"]

    policy, scale, wakeups = tmp_path / "policy.json", tmp_path / "scale.json", SimpleQueue()
    Policy(calibration={"model": "small", "fingerprint": "6cc1e563afa96e6a"}).save(policy)
    Scale.unscaled(small.scorer.manifest).save(scale)
    with running(Loader(None, None, policy, scale), wakeups=wakeups) as service:
        first = service.get("/health").json()
        assert (first["last_reload"], first["languages"], spanish()) == (None, ["en"], ("small", "review"))
        policy.write_text(policy.read_text()[:-5])
        assert reload(service, wakeups) == first | {"last_reload": "failed"}
        Policy(block=["marmalade"]).save(policy)
        scale.unlink()
        assert reload(service, wakeups) == first | {"last_reload": "failed"}
        assert (caplog.text.count("The reload failed"), spanish()) == (2, ("small", "review"))
        scale_for(small.scorer.manifest).save(scale)
        last = reload(service, wakeups)
        assert (last["last_reload"], spanish()) == ("ok", ("multilingual", "allow"))
        assert last["policy"].startswith("policy.json@") and last["policy"] != first["policy"]
        assert service.send_json(ANALYZE, comment(THANKS, "SEVERE_TOXICITY")).is_success
        assert service.metric("conceptx_reloads_total", outcome="failed") == 2


CALIBRATE = "run `conceptx calibrate LABELLED_FILE --model multilingual --output policy.json`, then "
LEARN = "run `conceptx learn VERDICT_FILES --model multilingual{} --output NEW_MODEL`, then start the service with "
LEARN += "--model NEW_MODEL."


def save_learned(manifest, folder, bias):
    learned = Learned(np.zeros(manifest.probes.weights.shape[1]), np.zeros(1), np.array([bias]), np.zeros(0))
    replace(manifest, learned=learned, training={"learned": {}}).save(shutil.copytree(SMALL, folder))


@pytest.mark.parametrize(
    ("model", "calibrated", "steps"),
    [
        ("small", False, "start the service without --model."),
        (None, True, CALIBRATE + "restart the service or send SIGHUP."),
        ("learned", False, LEARN.format("")),
        ("learned", True, CALIBRATE + LEARN.format(" --policy policy.json")),
    ],
)
def test_an_english_model_is_announced_with_the_steps(small, tmp_path, monkeypatch, caplog, model, calibrated, steps):
    monkeypatch.chdir(tmp_path)
    save_learned(small.scorer.manifest, tmp_path / "learned", 0.0)
    Policy(calibration={"model": "small"}).save("policy.json")
    Loader(model, None, Path("policy.json") if calibrated else None, None)()
    assert "reads only English" in caplog.text
    assert f"To read other languages, {steps}" in caplog.text


def test_a_replaced_folder_is_another_model_unless_it_is_missing_or_gives_no_numbers(
    small, tmp_path, monkeypatch, caplog
):
    def replaced(bias):
        shutil.rmtree("model", ignore_errors=True)
        if bias is not None:
            save_learned(small.scorer.manifest, tmp_path / "model", bias)
        outcome = reload(service, wakeups)["last_reload"]
        reply = service.send_json("/v1/moderations", {"input": THANKS}).json()
        return outcome, reply["model"] == first, reply["results"][0]["flagged"]

    monkeypatch.chdir(tmp_path)
    save_learned(small.scorer.manifest, tmp_path / "model", 0.0)
    with running(Loader("model", None, None, None), wakeups=(wakeups := SimpleQueue())) as service:
        first = service.get("/health").json()["model"]
        assert replaced(None) == replaced(np.nan) == ("failed", True, False)
        assert replaced(20.0) == ("ok", False, True)
    assert f"'{tmp_path / 'model'}': there is no such path" in caplog.text
