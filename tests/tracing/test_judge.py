import pytest
import torch
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

from benchmarks.support.cases import Mark
from benchmarks.support.written import FOLDER, read_written, versions
from conceptx_hub.tracing.checking.encoders import BASE, REVISION, claim_logits, with_quick_attention


@pytest.fixture
def model():
    torch.manual_seed(0)
    sizes = {"num_hidden_layers": 2, "vocab_size": 50, "initializer_range": 0.05}
    return DebertaV2ForSequenceClassification(DebertaV2Config.from_pretrained(BASE, revision=REVISION, **sizes)).eval()


@pytest.mark.parametrize("length", [1, 7, 200, 600])  # Far positions share buckets, and the farthest one bucket.
@torch.no_grad()
def test_quick_attention_agrees_with_transformers(model, length):
    ids = torch.randint(1, 50, (1, length))
    expected = model.base_model(ids)[0]
    torch.testing.assert_close(with_quick_attention(model).base_model(ids)[0], expected, atol=1e-3, rtol=0)


@torch.no_grad()
def test_the_head_reads_each_claims_own_tokens(model):
    hidden = torch.randn(2, 9, model.config.hidden_size)
    means = torch.stack([hidden[0, 1:4].mean(0), hidden[0, 8], hidden[1, 2:9].mean(0)])
    expected = model.classifier(model.pooler(means[:, None]))
    torch.testing.assert_close(claim_logits(model, hidden, [[(1, 4), (8, 9)], [(2, 9)]]), expected)


def test_written_markup_gives_the_right_reply_and_one_for_each_error():
    hello = Mark(0, 3, "not_a_claim")
    assert list(versions("[[Hi!]] At {9~!10}.{~? Go.}")) == [
        ("Hi! At 9.", [hello]),
        ("Hi! At 10.", [hello, Mark(7, 9, "contradicted")]),
        ("Hi! At 9. Go.", [hello, Mark(9, 13, "unsupported")]),
    ]
    with pytest.raises(ValueError, match="Broken markup"):
        list(versions("At {9~10}."))


def test_no_written_test_chat_shares_its_sources_with_one_for_training():
    sources = {True: set(), False: set()}
    for path in FOLDER.glob("*.toml"):
        sources[path.name.startswith("test")] |= {str(case.chat[:2]) for case in read_written(path)}
    assert all(sources.values())
    assert not sources[True] & sources[False]
