import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.service.scale import SEVERE, SHIPPED, SOURCES, Scale, scale_for
from conceptx_hub.toxicity.manifest import Manifest
from tests.service.running import ANALYZE, INSULT, comment, running


def learning(manifest):
    rng = np.random.default_rng(0)
    return replace(
        manifest, learned=SimpleNamespace(direction=rng.random(3), token_weights=rng.random(3), bias=np.ones(1))
    )


@pytest.mark.parametrize("name", ["small", "multilingual"])
def test_a_shipped_model_and_those_learned_from_it_get_the_scale_that_was_fitted_for_it(request, caplog, name):
    manifest = request.getfixturevalue(name).scorer.manifest
    for one in (manifest, learning(manifest)):
        assert scale_for(one).fingerprint == manifest.fingerprint, "Run scripts/fit_perspective_scale.py"
    assert not caplog.text


@pytest.mark.parametrize(
    ("began_as", "bias"), [("6cc1e563afa96e6a", 1.512), ("8cef1c4d9090b096", 1.512), ("5d1291f7faa0c5cb", 1.404)]
)
def test_a_model_learned_with_b53059b_keeps_the_scale_that_it_had(small, monkeypatch, began_as, bias):
    monkeypatch.setattr(Manifest, "fingerprint", property(lambda self: "learned" if self.learned else began_as))
    assert scale_for(learning(small.scorer.manifest)).curves["TOXICITY"].bias == bias


def test_no_score_falls_as_an_output_rises_and_severe_is_at_most_toxicity():
    scale, rng = Scale.load(SHIPPED), np.random.default_rng(0)
    for values in [np.zeros(6), np.ones(6), *rng.random((200, 6)) ** 3]:
        outputs = dict(zip(SOURCES.values(), values, strict=True))
        scores = scale.scores(outputs)
        assert 0 <= scores[SEVERE] <= scores["TOXICITY"] <= 1
        for name, value in outputs.items():
            raised = scale.scores(outputs | {name: (value + 1) / 2})
            assert all(raised[attribute] >= scores[attribute] for attribute in scores)


def test_the_fit_is_logistic_regression_with_balanced_classes():
    from sklearn.linear_model import LogisticRegression

    from scripts.fit_perspective_scale import fit_curve

    rng = np.random.default_rng(0)
    logits = rng.normal(-2, 2, (2000, 2))
    labels = rng.random(2000) < 1 / (1 + np.exp(2 - 1.5 * logits[:, 0] + 0.5 * logits[:, 1]))
    outputs = [{"helps": first, "hinders": second} for first, second in 1 / (1 + np.exp(-logits))]
    curve = fit_curve(outputs, ["helps", "hinders"], labels.astype(float))
    peer = LogisticRegression(C=1e9, class_weight="balanced", tol=1e-8).fit(logits[:, :1], labels)
    assert curve.bias == pytest.approx(peer.intercept_[0], abs=0.01)
    assert curve.weights == {"helps": pytest.approx(peer.coef_[0, 0], abs=0.01)}


def test_a_model_with_other_concepts_is_served_for_what_it_has(small, caplog):
    concepts = [name if name == "insult" else f"other_{name}" for name in small.concepts]
    other = ToxicityExplainer(
        replace(
            small.scorer,
            manifest=replace(small.scorer.manifest, concepts=concepts, flagging_concepts=[], removing_concepts=[]),
        )
    )
    with running(other) as service:
        health = service.get("/health").json()
        assert (health["perspective_attributes"], health["openai_categories"]) == (
            ["TOXICITY", "INSULT"],
            ["harassment"],
        )
        reply = service.send_json(ANALYZE, comment(INSULT)).json()
        assert reply["attributeScores"]["TOXICITY"]["summaryScore"]["value"] == pytest.approx(
            small.explain(INSULT).toxicity
        )
        for attribute in ("THREAT", SEVERE):
            assert "scores TOXICITY, INSULT." in service.send_json(ANALYZE, comment(INSULT, attribute)).text
        [result] = service.send_json("/v1/moderations", {"input": INSULT}).json()["results"]
        assert (result["flagged"], result["category_applied_input_types"]["violence"]) == (True, [])
    assert "its own probabilities" in caplog.text
    with pytest.raises(ConceptXError, match="does not have"):
        scale_for(other.scorer.manifest, SHIPPED)


def test_the_scale_carries_over_only_to_models_that_give_shares_of_raters(small, caplog):
    manifest = small.scorer.manifest
    assert SEVERE in scale_for(manifest).attributes
    assert not caplog.text
    assert SEVERE in scale_for(replace(manifest, probes=replace(manifest.probes, weights=np.ones(3)))).attributes
    assert "approximate" in caplog.text
    assert SEVERE not in scale_for(replace(manifest, rater_shares=False)).attributes


def test_a_scale_that_is_not_monotone_is_refused(tmp_path):
    content = json.loads(SHIPPED.read_text())
    content["curves"]["THREAT"]["weights"]["threat"] = -1
    (tmp_path / "scale.json").write_text(json.dumps(content))
    with pytest.raises(ConceptXError, match=r"curves\.THREAT\.weights\.threat: .* greater than or equal to 0"):
        Scale.load(tmp_path / "scale.json")
