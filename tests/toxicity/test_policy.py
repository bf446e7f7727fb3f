import json

import numpy as np
import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.toxicity.corpus_scores import score_texts
from conceptx_hub.toxicity.manifest import STARTER, Manifest, Probes
from conceptx_hub.toxicity.policy import Policy, chosen_policy, model_for
from tests.toxicity.keywords import keyword_explainer, keyword_manifest

TEXTS = ["kill the lights", "ugh", "damn", "hello"]


def written(folder, **content):
    path = folder / "policy.json"
    path.write_text(json.dumps({"format": "conceptx-policy", "format_version": 1} | content))
    return path


@pytest.mark.parametrize(
    ("content", "threshold", "flags"),
    [
        (None, None, [True, True, False, False]),
        (None, 0.55, [False, True, False, False]),
        (None, 0, [True, True, True, True]),
        ({}, None, [True, True, False, False]),
        ({"threshold": 0.2}, 0.7, [True, False, False, False]),
        ({"threshold": 0.7, "concept_thresholds": {"threat": 0.7}}, None, [False] * 4),
        ({"flagging_concepts": ["obscene"]}, None, [False, True, True, False]),
    ],
)
def test_results_and_arrays_follow_one_rule(tmp_path, content, threshold, flags):
    explainer = keyword_explainer(chosen_policy(None if content is None else written(tmp_path, **content), threshold))
    results = explainer.explain(TEXTS)
    assert [result.toxic for result in results] == score_texts(explainer.scorer, TEXTS).flagged.tolist() == flags
    assert [result.toxicity for result in results] == [0.3, 0.6, 0.3, 0.01]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"treshold": 0.5}, "key 'treshold'. Choose from: threshold"),
        ({"threshold": 80}, "from 0 to 1, not 80"),
        ({"threshold": "0.8"}, 'not "0.8"'),
        ({"threshold": True}, "not true"),
        ({"threshold": float("nan")}, "not NaN"),
        ({"concept_thresholds": {"threat": -1}}, "threshold of 'threat'"),
        ({"concept_thresholds": [0.5]}, "between braces"),
        ({"concept_thresholds": {"threats": 0.5}}, "concept 'threats'. Choose from: obscene"),
        ({"flagging_concepts": ["spam"]}, "concept 'spam'"),
        ({"flagging_concepts": False}, "must be a list"),
        ({"swearing": True}, 'must be "allow" or "flag", not true'),
        ({"block": "noob"}, '"block" must be a list'),
        ({"block": [69]}, "quoted texts"),
        ({"allow": [" "]}, "holds no word"),
        ({"allow": ["Noob"], "block": ["noob"]}, "both allowed and blocked"),
        ({"format_version": 3}, "Upgrade"),
    ],
)
def test_a_slip_in_a_policy_is_named(tmp_path, content, cause):
    with pytest.raises(ConceptXError, match=cause):
        keyword_explainer(Policy.load(written(tmp_path, **content)))


@pytest.mark.parametrize("options", [{"threshold": 1.5}, {"policy": "missing.json"}, {"threads": 0}])
def test_bad_options_are_refused_before_a_model_loads(options):
    with pytest.raises(ConceptXError, match=r"1\.5|missing\.json|threads"):
        ToxicityExplainer.from_pretrained(**options)


def test_a_policy_notices_another_model(caplog):
    policy = Policy(0.6, calibration={"model": "ours", "fingerprint": keyword_manifest().fingerprint})
    keyword_explainer(policy)
    assert not caplog.text
    keyword_explainer(policy, probes=Probes(np.zeros((4, 2)), np.zeros(4), np.zeros(4)))
    assert "needs calibrating again. It was calibrated on another model (ours)" in caplog.text


def test_a_policy_never_chooses_a_model_from_outside_the_package():
    assert model_for(Policy(calibration={"model": "small"}), None) == "small"
    with pytest.raises(ConceptXError, match="some/repo"):
        model_for(Policy(calibration={"model": "some/repo"}), None)


@pytest.mark.parametrize(
    ("content", "threshold", "flags"),
    [
        (None, None, [False, True, True]),
        ({}, None, [False, True, True]),
        ({"swearing": "allow"}, None, [False, True, True]),
        ({"swearing": "flag"}, None, [True, True, True]),
        ({"flagging_concepts": ["obscene"]}, None, [True, True, True]),
        (None, 0.5, [True, True, True]),
        ({}, 0.5, [False, True, True]),
    ],
)
def test_swearing_at_nobody_passes_unless_a_rule_says_otherwise(tmp_path, content, threshold, flags):
    policy = chosen_policy(None if content is None else written(tmp_path, **content), threshold)
    explainer, texts = keyword_explainer(policy, allows_swearing=True), ["damn, ugh", "damn idiot", "ugh"]
    results = explainer.explain(texts)
    assert [result.toxic for result in results] == score_texts(explainer.scorer, texts).flagged.tolist() == flags
    assert results[0].toxicity == 0.6


def test_a_model_from_before_that_rule_keeps_its_verdicts():
    assert keyword_explainer().explain("damn, ugh").toxic
    assert not keyword_explainer(Policy(swearing="allow")).explain("damn, ugh").toxic


def test_a_policy_runs_the_model_that_it_was_calibrated_on_or_none():
    def calibrated_on(name, fingerprint):
        return Policy(0.6, calibration={"model": name, "fingerprint": fingerprint})

    assert model_for(calibrated_on("an export", Manifest.load(STARTER).fingerprint), None) == "starter"
    assert model_for(calibrated_on("small", "of an earlier release"), None) == "small"
    assert model_for(calibrated_on("ours", "0123"), "small") == "small"
    assert model_for(Policy(0.6), None) is None
    with pytest.raises(ConceptXError, match=r"calibrated on 'ours'.* Name that model with --model"):
        model_for(calibrated_on("ours", "0123"), None)
