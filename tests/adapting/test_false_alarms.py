import numpy as np
import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.adapting.false_alarms import ScoredRows, calibrated_policy, check_enough_rows, score_labelled
from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.toxicity.policy import Policy
from tests.toxicity.keywords import KeywordScorer, keyword_explainer, keyword_manifest


def harmless_rows(probabilities, flagging="threat"):
    none = np.zeros(len(probabilities), dtype=bool)
    return ScoredRows(keyword_manifest(flagging_concepts=[flagging]), none, Verdicts(probabilities, none, *[none] * 5))


@pytest.mark.parametrize("accepted", [0.02, 0.2])
def test_the_rate_holds_on_new_rows_for_the_whole_rule(accepted):
    """Scores are u to the fourth for a uniform u, so a rule's true rate is known."""
    rng, true_rates = np.random.default_rng(0), []
    for _ in range(150):
        verdict, _, _, insult, _ = harmless_rows(rng.random((149, 5)) ** 4, "insult").choice_for(accepted).thresholds
        true_rates.append(1 - (verdict * insult) ** 0.25)
    assert np.mean(true_rates) == pytest.approx(accepted, abs=3 * np.std(true_rates) / 150**0.5)


def test_a_strict_rate_lets_no_plain_threat_through():
    probabilities = np.full((200, 5), 0.01)
    probabilities[:10, 0] = 0.99
    verdict, _, threat, *_ = harmless_rows(probabilities).choice_for(0.02).thresholds
    assert (verdict > 0.99, threat) == (True, 0.7)
    probabilities[:10, 2] = 0.9
    assert harmless_rows(probabilities).choice_for(0.02) is None


def test_a_lax_rate_leaves_the_concepts_thresholds_alone():
    verdict, *concepts = harmless_rows(np.random.default_rng(0).random((500, 5)) / 3).choice_for(0.1).thresholds
    assert (verdict, concepts) == (pytest.approx(0.3, abs=0.02), [0.4] * 4)


@pytest.mark.parametrize(("lowest_toxic", "threshold"), [(0.6, 0.5), (0.4, 0.0101)])
def test_the_threshold_is_lowered_only_if_something_is_missed(lowest_toxic, threshold):
    probabilities, none = np.full((120, 5), 0.01), np.zeros(120, dtype=bool)
    probabilities[:20, 0] = np.linspace(lowest_toxic, 0.9, 20)
    rows = ScoredRows(keyword_manifest(), np.arange(120) < 20, Verdicts(probabilities, none, *[none] * 5))
    assert rows.choice_for(0.05).thresholds[0] == threshold


def test_the_reported_figures_are_those_of_the_explainer_under_the_policy():
    harmless = ["hello"] * 180 + ["nice kill"] * 10 + ["ugh"] * 6 + ["kill it"] * 2 + ["spoiler", "stupid me"]
    corpus = Corpus([*harmless, "idiot", "nice kill idiot", "ugh", "a spoiler"], np.array([0.0] * 200 + [1.0] * 4))
    earlier = Policy(0.1, {"obscene": 0.9, "threat": 0.1}, allow=["nice kill"], block=["spoiler"])
    rows = score_labelled(KeywordScorer(keyword_manifest()), corpus, earlier)
    policy = calibrated_policy(rows, earlier, 0.03, "keywords")
    flags = np.array([result.toxic for result in keyword_explainer(policy).explain(corpus.texts)])
    assert policy.calibration["false_alarms"]["value"] == flags[:200].mean() == 0.02
    assert policy.calibration["caught"]["value"] == flags[200:].mean() == 0.75
    assert (policy.allow, policy.block, policy.concept_thresholds["obscene"]) == (["nice kill"], ["spoiler"], 0.9)
    with pytest.raises(ConceptXError, match=r"blocked terms.* alone are 1 of 200"):
        calibrated_policy(rows, earlier, 0.005, "keywords")


def test_too_few_rows_are_refused_or_pointed_out():
    def corpus(harmless, toxic):
        return Corpus(["text"] * (harmless + toxic), np.array([0.0] * harmless + [1.0] * toxic))

    with pytest.raises(ConceptXError, match="at least 49 harmless rows"):
        check_enough_rows(corpus(48, 100), 0.02)
    assert harmless_rows(np.full((49, 5), 0.1)).choice_for(0.02).false_alarms["value"] == 0
    assert [len(check_enough_rows(corpus(*size), 0.02)) for size in [(49, 5), (49, 50), (500, 50)]] == [2, 1, 0]
