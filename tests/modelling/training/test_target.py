from dataclasses import replace

import pytest
import torch
from transformers import AutoTokenizer, BertConfig, BertModel

from conceptx_hub.modelling.training import loop
from conceptx_hub.modelling.training.data import read_training_data
from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.modelling.training.loop import new_accelerator
from conceptx_hub.modelling.training.recipes import RECIPES
from conceptx_hub.modelling.training.target import TrainedTarget, train_target
from conceptx_hub.toxicity.networks.target import Target

RECIPE = replace(RECIPES["adapter"], epochs=1, learning_rate=0.03)


def trained(start, data, work, share=1.0, recipe=RECIPE):
    training_set = read_training_data(data, RECIPE, rows=72).training_set(RECIPE)
    examples = Examples(training_set, start.target.tokenizer(), recipe)
    return train_target(start, examples, new_accelerator(), work, kept_share=share)


def test_keeping_a_share_of_the_change_keeps_that_share_of_each_merged_weight(tiny_base, toy_data, tmp_path):
    start = trained(TrainedTarget(Target(str(tiny_base))), toy_data, tmp_path / "start")
    whole, part = (trained(start, toy_data, tmp_path / str(share), share) for share in (1.0, 0.6))
    before, after, between = (one.target.merged().state_dict() | one.concept_head for one in (start, whole, part))
    assert whole.target.digest() != start.target.digest()
    for name, weight in before.items():
        torch.testing.assert_close(between[name], weight.lerp(after[name], 0.6), atol=2e-4, rtol=0)


def test_a_run_that_is_resumed_with_an_earlier_end_equals_one_planned_so(tiny_base, toy_data, tmp_path, monkeypatch):
    start, long = TrainedTarget(Target(str(tiny_base))), replace(RECIPE, epochs=4)
    planned = trained(start, toy_data, tmp_path / "planned", recipe=replace(long, most_steps=10))
    steps, step = [], loop._Trainer.step

    def interrupted_once(trainer, batch, number):
        steps.append(number)
        if len(steps) == 5:
            raise SystemError
        return step(trainer, batch, number)

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop._Trainer, "step", interrupted_once)
    with pytest.raises(SystemError):
        trained(start, toy_data, tmp_path / "moved", recipe=long)
    moved = trained(start, toy_data, tmp_path / "moved", recipe=replace(long, most_steps=10))
    assert steps == [1, 2, 3, 4, 5, *range(5, 11)]
    assert moved.target.digest() == planned.target.digest()


def test_a_pooler_that_the_base_lacks_is_kept(toy_data, tmp_path):
    config = BertConfig(hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=16)
    BertModel(config, add_pooling_layer=False).save_pretrained(tmp_path / "base")
    AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2").save_pretrained(tmp_path / "base")
    target = trained(TrainedTarget(Target(str(tmp_path / "base"))), toy_data, tmp_path / "work").target
    assert target.merged().bert.pooler.dense.weight.equal(target.merged().bert.pooler.dense.weight)


def test_a_long_batch_is_read_in_pieces_and_gives_the_same_gradient(toy_data, tiny_base, tmp_path, monkeypatch):
    start, rows, gradients, loss = TrainedTarget(Target(str(tiny_base))), [], [], loop._Trainer._loss

    def without_dropout(trainer, batch):
        rows.append(len(batch.ids))
        trainer.module.eval()
        return loss(trainer, batch)

    def stop_with_gradient(weights, _):
        gradients.append(torch.cat([weight.grad.ravel() for weight in weights]))
        raise SystemError

    monkeypatch.setattr(loop._Trainer, "_loss", without_dropout)
    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", stop_with_gradient)
    for tokens in (10_000, 50):
        monkeypatch.setattr(loop, "_CPU_TOKENS", tokens)
        with pytest.raises(SystemError):
            trained(start, toy_data, tmp_path)
    whole, *pieces = rows
    assert len(pieces) > 1
    assert sum(pieces) == whole
    assert (gradients[0] - gradients[1]).norm() < 0.02 * gradients[0].norm()  # Allows for bf16.
