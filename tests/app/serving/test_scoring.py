import numpy as np

from conceptx_hub import ToxicityExplainer
from conceptx_hub.app.serving import scoring
from conceptx_hub.toxicity.scores import score_texts


def test_a_corpus_scored_in_parts_equals_one_scored_whole(monkeypatch):
    texts, done = ["You are an idiot.", "Thank you.", "What a fool.", "Nice work."], []
    explainer = ToxicityExplainer.from_pretrained("small")
    monkeypatch.setattr(scoring, "_PART_CHARACTERS", 70)
    joined = scoring.score_in_parts(explainer, texts, lambda count, _: done.append(count))
    whole = score_texts(explainer, texts)
    assert done == [0, 3, 4]
    np.testing.assert_allclose(joined.contributions, whole.contributions, atol=1e-3)
    assert [words[0][:2] for words in joined.top_words] == [words[0][:2] for words in whole.top_words]
