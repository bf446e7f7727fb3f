import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

from benchmarks.captum_way import captum_gradients
from conceptx_hub import ConceptXError
from conceptx_hub.toxicity.networks.architecture import check_splits_cleanly, layers, run_trunk
from conceptx_hub.toxicity.networks.folded import FoldedTop
from conceptx_hub.toxicity.networks.torch_backend import AutogradTop


def random_classifier(architecture):
    sizes = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 3, "vocab_size": 50}
    config = AutoConfig.for_model(architecture, num_labels=3, initializer_range=0.2, pad_token_id=1, **sizes)
    return AutoModelForSequenceClassification.from_config(config).eval().requires_grad_(False)


def token_scores_by_autograd(model, mix, ids, mask):
    projected, attention = [], layers(model)[-1].attention.self
    for part in (attention.key, attention.value):
        part.register_forward_hook(lambda _part, _inputs, output: projected.append(output.requires_grad_()))
    model.set_attn_implementation("eager")
    output = model(input_ids=ids, attention_mask=mask, output_attentions=True)
    share, scores = (mask.double() / mask.sum(1, keepdim=True))[..., None], []
    for total in (output.logits @ mix.T).sum(0):
        pairs = zip(projected, torch.autograd.grad(total, projected, retain_graph=True), strict=True)
        pushes = sum(gradient * (values - (values * share).sum(1, keepdim=True)) for values, gradient in pairs)
        by_head = pushes.unflatten(-1, (model.config.num_attention_heads, -1)).sum(-1)
        scores.append(by_head.relu().sum(-1) * output.attentions[-1][:, :, 0].mean(1))
    return torch.stack(scores, 1)


def test_concept_gradients_equal_captums_on_real_comments(starter_pair, explainer, real_comments):
    texts, networks = real_comments[:6], starter_pair.networks
    batch = networks.tokenizer(texts, padding=True, return_tensors="pt")
    expected = captum_gradients(networks, batch["input_ids"], batch["attention_mask"])
    found = [[score.gradient for score in result.concepts.values()] for result in explainer.explain(texts)]
    assert np.abs(expected).max() > 0.05
    np.testing.assert_allclose(found, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("architecture", ["roberta", "xlm-roberta", "bert"])
def test_the_written_backward_pass_equals_autograd(architecture, seed):
    torch.manual_seed(seed)
    model = random_classifier(architecture).double()
    for weight in model.parameters():
        weight += 0.1 * torch.randn_like(weight)  # Fresh biases and gains would hide a term left out.
    ids = torch.randint(2, 50, (4, 9))
    mask = (torch.arange(9) < torch.tensor([9, 2, 5, 7])[:, None]).long()
    mix, hidden = torch.randn(2, 3).double(), run_trunk(model, ids, mask)
    logits, gradients, scores = FoldedTop(model, mix).explain(hidden, ids, mask)
    _, true_gradients, _ = AutogradTop(model, mix).explain(hidden, ids, mask)
    torch.testing.assert_close(logits, model(input_ids=ids, attention_mask=mask).logits @ mix.T)
    torch.testing.assert_close(gradients, true_gradients)
    torch.testing.assert_close(scores, token_scores_by_autograd(model, mix, ids, mask))


def test_a_classifier_that_reads_the_last_token_is_refused():
    torch.manual_seed(0)
    with pytest.raises(ConceptXError, match="first token"):
        check_splits_cleanly(random_classifier("gpt2"))
