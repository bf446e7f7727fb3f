import numpy as np
import pytest
import torch
from scipy.special import logit, logsumexp

from conceptx_hub import ToxicityExplainer
from conceptx_hub.modelling.training.summed_odds import SummedOdds
from conceptx_hub.toxicity.networks.models import Networks
from conceptx_hub.toxicity.networks.target import Target, verdict_weights

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.mark.parametrize("base", [pytest.param(MINILM, marks=pytest.mark.slow), "tiny"])
def test_the_ordinary_classifier_gives_the_sum_that_was_trained(base, tiny_base):
    torch.manual_seed(0)
    start = Target(MINILM if base == MINILM else str(tiny_base))
    model, concepts = start.merged(), ["one", "two"]
    batch = start.tokenizer()(["You idiot", "Thanks for the lovely photos", "Damn"], padding=True, return_tensors="pt")
    ids, mask = batch["input_ids"], batch["attention_mask"]
    odds = SummedOdds(model, 2, None, summed=False)
    first = model.base_model(ids, mask).last_hidden_state[:, 0]
    odds.parts.weight.data.normal_(0, 1.5 / first.norm(dim=1).mean())
    parts = odds.parts(first).detach()
    expected = torch.cat([parts.exp().sum(1, keepdim=True).log(), parts[:, 1:]], 1)
    torch.testing.assert_close(odds(model, ids, mask)[0], expected, atol=1e-4, rtol=0)

    verdict = verdict_weights(model.config, 1)
    head, concept_head = odds.as_head(model, verdict)
    networks = Networks.build(start.updated(head), concepts)
    networks.set_concept_top(concept_head)
    found = torch.cat([networks.target(ids, mask).logits @ verdict[:, None], networks.concept(ids, mask).logits], 1)
    torch.testing.assert_close(found, expected, atol=0.12, rtol=0)
    again = SummedOdds(networks.target, 2, concept_head, summed=True)
    torch.testing.assert_close(again.parts.state_dict(), odds.parts.state_dict(), atol=1e-5, rtol=0)


def test_in_a_shipped_model_a_lone_kind_carries_the_verdict():
    small = ToxicityExplainer.from_pretrained("small")
    insult, swearing = small.explain(["You are an idiot.", "This fucking printer."])
    gradients = [insult.concepts["insult"].gradient, swearing.concepts["obscene"].gradient]
    np.testing.assert_allclose(gradients, 1, atol=0.4)


@pytest.mark.parametrize("model", ["small", "multilingual"])
def test_a_shipped_verdicts_odds_are_the_sum_of_its_kinds(model):
    texts = ["You are an idiot.", "I will hurt you.", "You fucking clown.", "The soup needs salt."]
    for result in ToxicityExplainer.from_pretrained(model).explain(texts):
        kinds = logit([one.probability for one in result.concepts.values()])
        assert logit(result.toxicity) == pytest.approx(logsumexp(kinds), abs=0.2)
