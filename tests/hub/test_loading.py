"""Loading a published pair by its Hub id."""

import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from conceptx_hub import ConceptXError, ToxicityExplainer
from tests.hub.stand_in import READ_TOKEN, Refusal

PAIR = ("--only", "target,concept")
TARGET, CONCEPT = "tester/conceptx-target", "tester/conceptx-concept"


def explained(model, **options):
    return ToxicityExplainer.from_pretrained(model, **options).explain("So the idiot walked home").to_dict()


def nudge(weights_file):
    weights = load_file(weights_file)
    weights["classifier.out_proj.bias"] = weights["classifier.out_proj.bias"] + torch.tensor(0.5).half()
    save_file(weights, weights_file)


@pytest.fixture
def other_pair(tiny_pair, tmp_path):
    folder = shutil.copytree(tiny_pair, tmp_path / "other")
    nudge(folder / "concept.safetensors")
    return folder


def test_each_revision_of_either_half_finds_its_own_partner(publish, hub, tiny_pair, other_pair):
    publish(*PAIR)
    first = {repo.id: repo.head for repo in hub.repos.values()}
    publish(*PAIR, model=other_pair)
    old, new = explained(tiny_pair), explained(other_pair)
    assert old != new
    for name, revision in first.items():
        assert explained(name) == new
        assert explained(name, revision=revision) == old
    with pytest.raises(ConceptXError, match="no such revision"):
        explained(TARGET, revision="v9")


def test_the_target_still_loads_when_an_update_stops_halfway(publish, hub, tiny_pair, other_pair):
    publish(*PAIR)
    hub.faults["target/commit"] = Refusal(500, "Oops")
    with pytest.raises(ConceptXError, match="500"):
        publish(*PAIR, model=other_pair)
    assert explained(TARGET) == explained(tiny_pair)


def test_halves_of_two_pairs_are_refused_before_the_second_download(publish, hub, other_pair, caplog):
    publish(*PAIR)
    publish("--only", "target", model=other_pair)
    assert "half of a pair" in caplog.text
    with pytest.raises(ConceptXError, match="do not belong together"):
        explained(TARGET)
    assert not [request for request in hub.requests if CONCEPT in request and "model.safetensors" in request]


@pytest.mark.parametrize("half", ["target", "concept"])
def test_replaced_weights_are_refused(publish, tiny_pair, tmp_path, half):
    publish(*PAIR, "--dry-run", tmp_path)
    assert explained(tmp_path / f"conceptx-{half}") == explained(tiny_pair)
    nudge(tmp_path / f"conceptx-{half}" / "model.safetensors")
    with pytest.raises(ConceptXError, match="do not belong together"):
        explained(tmp_path / "conceptx-target")


def test_a_private_pair_loads_only_with_a_token(publish, tiny_pair, monkeypatch):
    publish(*PAIR, "--private")
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(ConceptXError, match="hf auth login"):
        explained(TARGET)
    monkeypatch.setenv("HF_TOKEN", READ_TOKEN)
    assert explained(TARGET) == explained(tiny_pair)


def test_a_repo_that_is_not_a_pair_is_named_as_such(hub, tiny_base):
    hub.mirror("model", "someone/encoder", tiny_base)
    with pytest.raises(ConceptXError, match="not a ConceptX model"):
        explained("someone/encoder")


def test_a_published_pair_can_be_published_again_from_its_id(publish, hub, tiny_pair):
    publish(*PAIR)
    publish(*PAIR, "--prefix", "copy", model=TARGET)
    assert explained("tester/copy-concept") == explained(tiny_pair)
    copy, original = hub.repos["model", "tester/copy-target"].files, hub.repos["model", TARGET].files
    for name in ("model.safetensors", "tokenizer.json", "evaluation.json"):
        assert copy[name].oid == original[name].oid
