"""What commits 3118c4e and b53059b stored still works. `scripts/build_stored_work.py` made the files."""

import csv
import json
import os
import shutil
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest
from pyarrow import parquet

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.adapting.learning.lesson import read_verdicts
from conceptx_hub.audit import Audit, audit_classifier
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.llm import ChatAPI
from conceptx_hub.toxicity.policy import Policy
from tests.commands import run
from tests.llm.stub_api import stub_api
from tests.recorded import assert_scores_match

STORED = Path(__file__).parent / "stored"
RECORDED = {name: json.loads((STORED / name / "recorded.json").read_text()) for name in ("3118c4e", "b53059b")}
OPTIONS = ("--model", "fp32", "--policy", "policy.json")
TOLERANCE = 1e-4

needs_ray_on_linux = pytest.mark.skipif(
    not (find_spec("ray") and Path("/proc/self/cwd").is_dir()), reason="Ray's stored run read /proc/self/cwd/posts"
)


since_b53059b = pytest.mark.parametrize("release", ["b53059b"])


@pytest.fixture(params=RECORDED)
def release(request):
    return request.param


@pytest.fixture(autouse=True)
def recorded(release, tmp_path, monkeypatch):
    """Work in a copy of the release's folder, from where the Hub id of the pair's base is also a path."""
    monkeypatch.chdir(shutil.copytree(STORED / release, tmp_path / "copy"))
    return RECORDED[release]


def read_json(path):
    return json.loads(Path(path).read_text("utf-8"))


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def assert_holds(now, then, tolerance=0.0):
    """Later releases may add keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, tolerance)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair, tolerance)
    else:
        assert now == (pytest.approx(then, abs=tolerance) if isinstance(then, float) else then)


def assert_as_recorded(results, recorded, tolerance=TOLERANCE):
    for result, then in zip(results, recorded, strict=True):
        term = result.deciding_term
        assert (term and [term.text, term.blocked]) == then["term"]
        assert_scores_match(result, then, tolerance, ("gradient", "contribution"))


@pytest.mark.parametrize(("release", "model"), [(one, model) for one in RECORDED for model in RECORDED[one]["scores"]])
def test_a_model_of_versions_2_to_4_gives_the_same_scores(release, model, recorded):
    version = 2 if release == "3118c4e" else 4 if model.startswith("learned") else 3
    assert read_json(f"{model}/conceptx.json")["format_version"] == version
    explainer = ToxicityExplainer.from_pretrained(model)
    # How int8 products round depends on the CPU, and the other methods magnify that.
    methods, tolerance = (["cav"], 1e-2) if model == "int8" else (recorded["scores"][model], TOLERANCE)
    for method in methods:
        results = explainer.explain(recorded["texts"], method=method)
        assert_as_recorded(results, recorded["scores"][model][method], tolerance)


@pytest.mark.slow
def test_an_added_concept_still_exports_and_its_figures_hold(recorded):
    run("export", "--model", "with-concept", "--output", "export", "--precision", "fp32")
    explainer, report = ToxicityExplainer.from_pretrained("export"), read_json("with-concept/concept.json")
    assert explainer.concepts == ["insult", "grumble", report["concept"]]
    assert_as_recorded(explainer.explain(recorded["texts"]), recorded["scores"]["with-concept"]["independent"])
    examples, removal = explainer.explain(Path("examples.txt").read_text().splitlines()), report["removal"]
    assert len(examples) == removal["examples"]
    assert sum(one.toxicity for one in examples) / len(examples) == pytest.approx(removal["toxicity"], abs=1e-3)
    assert sum(one.toxicity >= explainer.threshold for one in examples) == removal["over_threshold"]


@pytest.mark.parametrize("model", ["pair", "fp32"])
def test_a_policy_gives_the_same_verdicts_by_the_same_terms(model, recorded, caplog):
    explainer = ToxicityExplainer.from_pretrained(model, policy="policy.json")
    assert (
        explainer.threshold == read_json("policy.json")["threshold"] != read_json("pair/conceptx.json")["thresholds"][0]
    )
    results = explainer.explain(list(recorded["with_policy"]))
    assert_as_recorded(results, recorded["with_policy"].values())
    terms = {(one.deciding_term.text, one.toxic) for one in results if one.deciding_term}
    assert terms >= {("rubbish", False), ("CALM river", True)}
    assert "calibrat" not in caplog.text


def test_calibrating_a_policy_again_keeps_its_terms_and_finds_its_thresholds():
    then = read_json("policy.json")
    assert (then["allow"], then["block"]) == (["rubbish"], ["calm river"])
    run("calibrate", "data", "--model", "pair", "--false-alarms", 0.2, "--output", "policy.json")
    del then["format_version"]
    assert_holds(read_json("policy.json"), then, tolerance=1e-3)


def test_a_recipe_gives_the_same_rows_and_settings():
    run("train", "recipe.toml", "--epochs", 1, "--output", "new")
    now, then = read_json("new/conceptx.json"), read_json("pair/conceptx.json")
    assert_holds(now["training"]["data"], then["training"]["data"])
    assert_holds(now["training"]["recipe"], then["training"]["recipe"] | {"epochs": 1})
    assert_holds(now, {key: then[key] for key in ("concepts", "flagging_concepts", "window", "ignore_style")})


def test_a_version_2_audit_opens_whole(recorded):
    stored, audit = read_json("audit/audit.json"), Audit.load("audit")
    assert stored.pop("format_version") == 2
    assert audit.findings == stored["findings"]
    assert audit.lexicons == {"grumbles": ["rubbish", "so calm"]}
    assert audit.repair_command == "conceptx repair audit --model pair --train data --output audit-repaired"
    for table, rows in recorded["audit"].items():
        assert rows
        assert_holds(json.loads(audit.to_pandas(table).to_json(orient="records")), rows, tolerance=1e-9)
    audit.save("again", known_as="audit")
    assert_holds(read_json("again/audit.json"), stored)
    assert_holds(read_csv("again/mistakes.csv"), read_csv("audit/mistakes.csv"))
    report = Path("again/report.html").read_text("utf-8")
    assert all(row["text"] in report for row in recorded["audit"]["mistakes"])


def test_a_new_audit_finds_the_same_mistakes():
    now = audit_classifier("data", model="pair", lexicons="audit/lexicons.json").to_dict()
    assert now["mistake_fingerprints"] == read_json("audit/audit.json")["mistake_fingerprints"] != []


@pytest.fixture
def server(monkeypatch):
    """A response is kept under its API's address. As a proxy, the stub gets whatever is sent there."""
    with stub_api() as stub:
        monkeypatch.setenv("http_proxy", stub.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        yield stub


def test_a_version_2_cache_answers_as_before_and_takes_more(server, recorded):
    cached_api = partial(ChatAPI, "tiny", base_url=recorded["chat"]["url"], cache="responses.jsonl", retries=0)
    assert json.loads(Path("responses.jsonl").read_text().splitlines()[0])["format_version"] == 2
    assert cached_api()(["Something new"]) == ["Something new"]
    for call in recorded["chat"]["calls"]:
        llm = cached_api(**call["options"])
        ask, requests = (llm.reply, call["chats"]) if "chats" in call else (llm, call["prompts"])
        responses = ask(requests, **call["arguments"])
        assert responses == call["responses"]
        assert [response.ending for response in responses] == call["endings"]
    assert cached_api()(["Something new"]) == ["Something new"]
    assert len(server.requests) == 1


def assert_each_post_once(rows, recorded, *files):
    posts = [json.loads(line) for name in files for line in Path("posts", name).read_text().splitlines()]
    assert [(int(row["id"]), row["text"]) for row in rows] == [(post["id"], post["text"]) for post in posts]
    for row in rows:
        then = recorded["with_policy"][row["text"]]
        assert (row["status"], str(row["toxic"]).lower()) == ("scored", str(then["toxic"]).lower())
        assert float(row["toxicity"]) == pytest.approx(then["toxicity"], abs=TOLERANCE)
        for name, score in then["concepts"].items():
            assert float(row[f"{name}_probability"]) == pytest.approx(score["probability"], abs=TOLERANCE)


def score_file(output):
    run("toxicity", "--file", "posts/b.jsonl", *OPTIONS, "--output", output)


def test_an_interrupted_file_ends_as_an_unbroken_run_does(recorded, caplog):
    """Reasons and warnings may change between releases, so the earlier rows are scored again."""
    assert len(json.loads(Path("scored.csv.resume").read_text().splitlines()[1])) == 1024
    score_file("scored.csv")
    assert "Starting again" in caplog.text
    assert not Path("scored.csv.resume").exists()
    assert_each_post_once(read_csv("scored.csv"), recorded, "b.jsonl")
    score_file("unbroken.csv")
    assert Path("scored.csv").read_bytes() == Path("unbroken.csv").read_bytes()


def test_an_interrupted_file_names_the_release_as_all_that_changed(caplog):
    score_file("scored.csv")
    assert "Starting again, since the unfinished run had another release." in caplog.messages


def restore_times_of_change():
    """Git keeps none, and they tell a changed input."""
    for name, survey in read_json("scored/_conceptx.json")["files"].items():
        changed_at = int(survey["stamp"].partition(":")[2])
        os.utime(Path("posts", name), ns=(changed_at, changed_at))


def scored_files():
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path("scored").iterdir() if path.is_file()}


@needs_ray_on_linux
@pytest.mark.parametrize("inputs", ["posts", "posts/a.jsonl"], ids=["unfinished", "finished"])
def test_a_scored_dataset_is_left_whole_and_a_new_folder_is_asked_for(inputs, recorded):
    restore_times_of_change()
    before = scored_files()
    with pytest.raises(ConceptXError, match=r"made with another release of this package, .* name a new folder"):
        run("score-dataset", f"/proc/self/cwd/{inputs}", *OPTIONS, "--workers", 1, "--output", "scored")
    assert scored_files() == before
    assert_each_post_once(parquet.read_table("scored").to_pylist(), recorded, "a.jsonl")


@since_b53059b
def test_a_policy_calibrated_on_small_still_runs_small_with_all_its_rules(caplog):
    stored, small = read_json("small-policy.json"), ToxicityExplainer.from_pretrained("small")
    explainer = ToxicityExplainer.from_pretrained(policy="small-policy.json")
    assert explainer.decided_by["model"] == small.decided_by["model"]
    assert explainer.threshold == stored["threshold"] != small.threshold
    assert_holds(explainer.policy.rules, {key: stored[key] for key in stored.keys() - {"format", "format_version"}})
    assert "needs calibrating again" in caplog.text  # The weights are newer than the policy.
    texts = ["You are an idiot.", "What a calm river."]
    printed = map(json.loads, run("toxicity", *texts, "--policy", "small-policy.json", "--json").splitlines())
    for result, own in zip(printed, small.explain(texts), strict=True):
        assert (result["toxic"], result["toxicity"]) == (True, pytest.approx(own.toxicity, abs=1e-2))


@since_b53059b
@pytest.mark.parametrize("model", ["learned", "learned-fp32"])
def test_a_learned_model_gives_the_same_verdicts_under_its_policy(model, recorded, caplog):
    explainer = ToxicityExplainer.from_pretrained(model, policy="learned-policy.json")
    assert explainer.threshold == Policy.load("learned-policy.json").threshold
    assert_as_recorded(explainer.explain(list(recorded["with_policy"])), recorded["with_learned_policy"])
    assert "calibrat" not in caplog.text


@since_b53059b
def test_a_feedback_file_gives_every_verdict_to_learn_from(recorded):
    corpus = load_corpus("feedback.jsonl", "train")
    assert [[text, toxic] for text, toxic in zip(corpus.texts, corpus.toxic, strict=True)] == recorded["verdicts"]
    assert read_verdicts(["feedback.jsonl"], "train", print).texts == corpus.texts
