import math

import pytest
import torch

from conceptx_hub.modelling.training.losses import coherence_loss, known_loss

NAN = math.nan


def pull(loss, probabilities, labels, *options):
    logits = torch.tensor([probabilities]).logit().requires_grad_()
    loss(logits, torch.tensor([labels]), *options).backward()
    return (-logits.grad[0]).tolist()


def test_an_unknown_label_pulls_nowhere():
    assert pull(known_loss, [0.9, 0.9, 0.9], [NAN, 0.0, 0.6]) == pytest.approx([0, -0.9, -0.3])


def test_an_unknown_verdict_follows_the_strongest_toxic_concept():
    assert pull(coherence_loss, [0.5, 0.99, 0.1, 0.3], [NAN, NAN, 0.9, NAN], [2, 3]) == pytest.approx([0.2, 0, 0, 0])
    assert pull(coherence_loss, [0.5, 0.99, 0.1, 0.3], [NAN, NAN, 0.0, NAN], [2, 3]) == pytest.approx([-0.1, 0, 0, 0])


def test_an_unknown_concept_stays_under_a_known_verdict():
    assert pull(coherence_loss, [0.5, 0.7, 0.1], [0.3, NAN, NAN], [1, 2]) == pytest.approx([0, -0.2, 0], abs=1e-6)
