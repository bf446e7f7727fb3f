from dataclasses import replace

import numpy as np
import pytest
import torch

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.adapting.learning.learning import save_learned
from conceptx_hub.toxicity.gradients import contributions
from conceptx_hub.toxicity.learned import Learned, text_hashes
from conceptx_hub.toxicity.manifest import FORMAT, Manifest
from conceptx_hub.toxicity.networks import torch_backend
from conceptx_hub.toxicity.networks.architecture import run_top, run_trunk
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.networks.target import verdict_weights
from tests.commands import run

TEXT = "So idiot river idiot today"


@pytest.fixture(scope="module")
def learned(tiny_pair, tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("learned") / "pair"
    arrays = (rng.normal(0, 0.1, size).astype(np.float32) * scale for size, scale in ((32, 1), (1500, 10), (1, 5)))
    term = Learned(*arrays, text_hashes([TEXT]))
    save_learned(replace(Manifest.load(tiny_pair), learned=term, training={"learned": {}}), tiny_pair, folder)
    return folder


def by_autograd(folder):
    """Return the logits, their gradients at the first token, and the verdict's gradient times input for each word."""
    pair = Pair.load(folder, as_it_is=True)
    networks, term = pair.networks, pair.manifest.learned
    ids = networks.tokenizer(TEXT, return_tensors="pt")["input_ids"]
    mask, words = torch.ones_like(ids), ids[0, 1:-1]
    hidden, present = run_trunk(networks.target, ids, mask).requires_grad_(), torch.ones(len(words), requires_grad=True)
    verdict = run_top(networks.target, hidden, ids, mask)[0] @ verdict_weights(
        networks.target.config, networks.toxic_label
    )
    verdict = verdict + hidden[0, 0] @ torch.tensor(term.direction) + float(term.bias[0])
    for token in words.unique():
        verdict = (
            verdict + float(term.token_weights[token]) * present[words == token].mean() / len(words.unique()) ** 0.5
        )
    logits = [verdict, *run_top(networks.concept, hidden, ids, mask)[0]]
    gradients = [torch.autograd.grad(logit, hidden, retain_graph=True)[0][0] for logit in logits]
    pushes = (gradients[0] * (hidden[0] - hidden[0].mean(0))).sum(-1)[1:-1] + torch.autograd.grad(verdict, present)[0]
    return torch.stack(logits).detach().numpy(), torch.stack(gradients)[:, 0].numpy(), pushes.detach().numpy()


@pytest.mark.parametrize("exported", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_new_verdicts_gradients_and_contributions_equal_autograds(learned, tiny_pair, tmp_path, exported):
    if exported:
        run("export", "--model", learned, "--precision", "fp32", "--output", tmp_path / "export")
    explainer = ToxicityExplainer.from_pretrained(tmp_path / "export" if exported else learned)
    result, before = explainer.explain(TEXT), ToxicityExplainer.from_pretrained(tiny_pair).explain(TEXT)
    (logits, (verdict, *concepts), _), manifest = by_autograd(learned), explainer.scorer.manifest
    gradients = np.array([concept @ verdict / (concept @ concept) for concept in concepts])
    shares = contributions(logits, gradients, manifest.benign_logits, manifest.benign_gradients, rater_shares=True)
    assert result.toxicity == pytest.approx(1 / (1 + np.exp(-logits[0])), abs=1e-4)
    assert [score.gradient for score in result.concepts.values()] == pytest.approx(gradients, rel=1e-3, abs=1e-4)
    assert [score.contribution for score in result.concepts.values()] == pytest.approx(shares, rel=1e-3, abs=1e-3)
    assert result.concepts["insult"].gradient != pytest.approx(before.concepts["insult"].gradient, abs=0.01)
    assert result.concepts["insult"].probability == pytest.approx(before.concepts["insult"].probability, abs=1e-4)


def test_its_word_scores_are_gradient_times_input(learned, monkeypatch):
    """The folded top sharpens its own part, head by head, and `test_folded` checks that. This takes the plain top."""
    monkeypatch.setattr(torch_backend, "can_fold", lambda _: False)
    words = ToxicityExplainer.from_pretrained(learned).explain(TEXT).words
    assert [word.score for word in words] == pytest.approx(by_autograd(learned)[2], abs=1e-4)


def test_a_learned_model_has_the_present_format_and_its_own_fingerprint(learned, tiny_pair):
    versions = [FORMAT.read(one / "conceptx.json", keep_stamp=True)["format_version"] for one in (tiny_pair, learned)]
    assert versions == [6, 6]
    assert Manifest.load(learned).fingerprint != Manifest.load(tiny_pair).fingerprint
    assert Manifest.load(learned).learned.was_fitted_on([f" {TEXT.upper()}!", "So calm"]).tolist() == [True, False]


def test_what_would_lose_the_verdicts_is_refused(learned, toy_data, tmp_path):
    with pytest.raises(ConceptXError, match="run `conceptx learn` last"):
        run("train", toy_data, "--start", learned, "--output", tmp_path / "new")
    with pytest.raises(ConceptXError, match="run `conceptx learn` last"):  # No transformers classifier can hold them.
        run("publish", "--namespace", "me", "--model", learned, "--only", "target", "--dry-run", tmp_path / "new")
    with pytest.raises(ConceptXError, match="renumbers"):
        run("export", "--model", learned, "--vocabulary", 500, "--output", tmp_path / "new")
