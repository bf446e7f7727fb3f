import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.modelling.export.graph import export_onnx
from conceptx_hub.modelling.export.quantize import product_quantize
from conceptx_hub.modelling.export.vocabulary import with_vocabulary
from conceptx_hub.toxicity.networks.models import Networks
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.networks.target import Target
from tests.tiny import save_tiny_encoder

SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
PIECES = [*SPECIAL.values(), "▁kiitoksia", "▁muchísimas", "▁paljonkaan", "▁gracias", *"▁acghijklmnoprstuí", "<mask>"]


def test_pruning_keeps_the_languages_own_tokens_and_their_scores(tmp_path):
    backend = Tokenizer(models.Unigram([(piece, -5.0) for piece in PIECES], unk_id=3))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    backend.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, mask_token="<mask>", **SPECIAL)
    whole = Networks.build(Target(str(save_tiny_encoder(tmp_path, tokenizer))), ["insult"])
    pruned = with_vocabulary(whole, len(PIECES) - 2, ["es"])
    assert set(PIECES) - set(pruned.tokenizer.get_vocab()) == {"▁kiitoksia", "▁paljonkaan"}
    assert pruned.tokenizer.tokenize("kiitoksia") == list("▁kiitoksia")
    before, after = (
        one.target(**one.tokenizer("muchísimas gracias ana", return_tensors="pt")).logits for one in (whole, pruned)
    )
    assert torch.equal(before, after)
    with pytest.raises(ConceptXError, match="at least 23"):
        with_vocabulary(whole, 5, ["es"])


@pytest.mark.slow
def test_grouped_codes_come_near_the_bound_for_their_bits():
    table = np.random.default_rng(0).normal(size=(2000, 24))
    codes, points, scales = product_quantize(table, 3)
    error = np.square(points[codes].reshape(table.shape) * scales - table).mean()
    assert codes.shape == (2000, 8)
    assert 2 ** (-2 * 8 / 3) < error < 0.05  # Shannon's bound for 8 bits to 3 numbers is 0.025.


@pytest.mark.slow
def test_an_export_with_grouped_embeddings_scores_like_its_pair(tiny_pair, tmp_path):
    pair, texts = Pair.load(tiny_pair), ["So idiot river", "So calm river today"]
    export_onnx(pair, tmp_path / "export", group=2)
    exact, fast = (ToxicityExplainer.from_pretrained(one).explain(texts) for one in (tiny_pair, tmp_path / "export"))
    assert [one.toxicity for one in fast] == pytest.approx([one.toxicity for one in exact], abs=0.05)
    for options, cause in (({"group": 3}, "divide the width"), ({"vocabulary": 1000}, "Unigram")):
        with pytest.raises(ConceptXError, match=cause):
            export_onnx(pair, tmp_path / "other", **options)
