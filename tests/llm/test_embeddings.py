import numpy as np
from sentence_transformers import SentenceTransformer

from conceptx_hub.llm.embeddings import DEFAULT_EMBEDDER
from tests.llm.models import embedder


def test_rows_are_sentence_transformers_unit_vectors():
    texts = ["A cat sleeps.", "", "Prices rose sharply in March.", "A cat sleeps."]
    expected = SentenceTransformer(DEFAULT_EMBEDDER, device="cpu").encode(texts, normalize_embeddings=True)
    np.testing.assert_allclose(embedder()(texts), expected, atol=1e-5)
    assert embedder()([]).shape == (0, 384)


def test_the_end_of_a_long_text_counts():
    opening = "The committee met again and read the minutes. " * 40
    cats, plain, target = embedder()([opening + "Kittens purr and chase mice. " * 40, opening, "cats"])
    assert cats @ target > plain @ target + 0.1
