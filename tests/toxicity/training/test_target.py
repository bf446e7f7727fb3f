import torch

from conceptx_hub.toxicity.networks.target import Target, load_tokenizer
from conceptx_hub.toxicity.training.data import load_training_data
from conceptx_hub.toxicity.training.examples import Examples
from conceptx_hub.toxicity.training.loop import new_accelerator
from conceptx_hub.toxicity.training.recipes import choose_recipe
from conceptx_hub.toxicity.training.target import train_target


def test_keeping_half_of_the_change_ends_halfway(tiny_base, toy_data, tmp_path):
    recipe = choose_recipe("adapter", epochs=1, learning_rate=0.01)
    data = load_training_data(toy_data, recipe, rows=72)
    examples = Examples(data.train, data.validation, load_tokenizer(str(tiny_base)), recipe)

    def trained(start, name, share):
        return train_target(start, examples, new_accelerator(), tmp_path / name, kept_share=share)[0]

    start = trained(Target(str(tiny_base)), "start", 1.0)
    whole, half = trained(start, "whole", 1.0), trained(start, "half", 0.5)
    assert whole.digest() != start.digest()
    for name, weight in start.changes.items():
        torch.testing.assert_close(half.changes[name], (weight + whole.changes[name]) / 2, atol=1e-3, rtol=0)
