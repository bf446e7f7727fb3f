import numpy as np
import pytest
import torch

from conceptx_hub.llm import likelihood
from conceptx_hub.llm.messages import Turn
from tests.llm.tiny import byte_tokenizer, tiny_llm

TEXT = "The harbour was quiet when the boats came home at dusk."
SHORT = 32
FACTORS = {"short_factor": [1.0, 1.1, 1.2, 1.3], "long_factor": [2.0, 4.0, 8.0, 16.0], "factor": 2.0}
LONG = {"rope_type": "longrope", "original_max_position_embeddings": SHORT, **FACTORS}
MODELS = {
    "phi3": ("Phi3", {"rope_parameters": LONG, "original_max_position_embeddings": SHORT}),
    "phimoe": ("Phimoe", {"rope_parameters": LONG | {"short_mscale": 1.0, "long_mscale": 1.3}, "num_local_experts": 2}),
    "llama": ("Llama", {"rope_parameters": LONG}),
    "dynamic": ("Llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0}}),
    "yarn": (
        "Llama",
        {"rope_parameters": {"rope_type": "yarn", "factor": 2.0, "original_max_position_embeddings": SHORT}},
    ),
}


@pytest.fixture(scope="module", params=MODELS)
def models(request, tmp_path_factory):
    (family, options), tokenizer = MODELS[request.param], byte_tokenizer("{{ messages[0].content }}")
    folder = tmp_path_factory.mktemp("rope")
    return *tiny_llm(folder, tokenizer, family, max_position_embeddings=2 * SHORT, **options), tokenizer


@torch.no_grad()
def test_likelihoods_are_a_plain_pass_on_both_sides_of_the_short_context(models, monkeypatch):
    llm, model, tokenizer = models
    monkeypatch.setattr(likelihood, "POSITIONS", 4)
    reply = tokenizer.encode("It was so.")
    for length in (30, 5, 22, 23, 54):
        logits = model(torch.tensor([tokenizer.encode(TEXT[:length]) + reply])).logits
        expected = logits[0, length - 1 : -1].log_softmax(-1)[range(len(reply)), reply]
        chat = [Turn("user", TEXT[:length])]
        np.testing.assert_allclose(llm.scorer().score([chat], reply, len(reply))[0], expected, atol=1e-4)
        np.testing.assert_allclose(llm.scorer().read(chat, reply, [(0, 0, 3)])[0], expected, atol=1e-4)


def test_a_response_does_not_depend_on_its_neighbours_lengths(models):
    llm, prompts = models[0], [TEXT[:length] for length in (9, 27, 28, 31, 32, 33, 50)]
    assert llm(prompts, max_new_tokens=6) == [llm([prompt], max_new_tokens=6)[0] for prompt in prompts]
