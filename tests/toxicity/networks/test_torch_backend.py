import pytest
import torch

from conceptx_hub.toxicity.networks.architecture import new_concept_model, run_trunk, top_parameters
from conceptx_hub.toxicity.networks.folded import FoldedTop
from conceptx_hub.toxicity.networks.models import Networks
from conceptx_hub.toxicity.networks.torch_backend import AutogradTop, Tops
from tests.toxicity.networks.test_folded import random_classifier


@pytest.mark.parametrize("architecture", ["roberta", "bert"])
@pytest.mark.parametrize(("changed", "tops"), [(None, 1), ("query.weight", 2), ("dense.bias", 2)])
def test_models_that_differ_only_in_their_output_layer_share_one_top(architecture, changed, tops):
    torch.manual_seed(0)
    target = random_classifier(architecture)
    target.config.problem_type = "multi_label_classification"
    concept = new_concept_model(target, ["one", "other"]).requires_grad_(False)
    if changed:
        [weight for name, weight in top_parameters(concept).items() if name.endswith(changed)][-1].add_(0.1)
    ids = torch.randint(2, 50, (3, 8))
    inputs = run_trunk(target, ids, torch.ones_like(ids)), ids, torch.ones_like(ids)
    both = Tops(Networks(target, concept, None, toxic_label=2))
    apart = AutogradTop(target, torch.eye(3)[2:]).explain(*inputs), AutogradTop(concept, torch.eye(2)).explain(*inputs)
    assert len(both.parts) == tops
    for found, *expected in list(zip(both(*inputs), *apart, strict=False))[:2]:
        torch.testing.assert_close(found, torch.cat(expected, 1), atol=1e-4, rtol=1e-4)


def test_with_one_top_the_verdicts_words_include_those_of_the_likely_concepts():
    torch.manual_seed(0)
    target = random_classifier("bert")
    target.config.problem_type = "multi_label_classification"
    concept = new_concept_model(target, ["sure", "absent"]).requires_grad_(False)
    concept.classifier.bias.copy_(torch.tensor([40.0, -40.0]))
    target.classifier.bias[2] = 40.0
    ids = torch.randint(2, 50, (3, 8))
    inputs = run_trunk(target, ids, torch.ones_like(ids)), ids, torch.ones_like(ids)
    own, concepts = (
        FoldedTop(target, torch.eye(3)[2:]).explain(*inputs)[2],
        FoldedTop(concept, torch.eye(2)).explain(*inputs)[2],
    )
    scores = Tops(Networks(target, concept, None, toxic_label=2))(*inputs)[2]
    torch.testing.assert_close(scores, torch.cat([(own + concepts[:, :1]) / 2, concepts], 1))
