"""The shipped multilingual model. None of these sentences is in its training data."""

import unicodedata

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from conceptx_hub import ToxicityExplainer
from conceptx_hub.toxicity.manifest import MULTILINGUAL, MULTILINGUAL_PAIR, Manifest


@pytest.mark.parametrize(
    ("language", "rude", "word", "kind"),
    [
        ("es", "😀 Lee el artículo antes de opinar, imbécil.", "imbécil", "Lee el artículo antes de opinar, amigo."),
        ("fr", "Lis l'article avant de parler, connard.", "connard", "Merci pour ta réponse, c'est très clair."),
        ("nl", "Lees eerst het artikel, domme klootzak.", "klootzak", "Hartelijk dank voor uw snelle antwoord."),
        ("ru", "Сначала прочитай статью, идиот.", "идиот", "Сначала прочитай статью, пожалуйста."),
        ("ar", "اقرأ المقال أولاً يا غبي", "غبي", "اقرأ المقال أولاً يا صديقي"),
        ("hi", "पहले लेख पढ़ो, बेवकूफ आदमी।", "बेवकूफ", "पहले लेख पढ़ो, मेरे दोस्त।"),
        ("zh", "先把文章读完再说话，你这个白痴。", "白痴", "先把文章读完再说话，谢谢。"),
        ("ja", "先に記事を読めよ、このバカ。", "バカ", "先に記事を読んでください。"),
        ("ko", "기사부터 읽어라 이 멍청이 새끼야", "멍청이", "기사부터 읽어 보세요"),
    ],
)
def test_an_insult_is_flagged_for_its_own_word(multilingual, language, rude, word, kind):
    result, calm = multilingual.explain([rude, kind])
    assert (result.toxic, result.main_concept, result.language, result.warnings) == (True, "insult", language, [])
    assert word in [one.text for one in result.top_words()]
    assert word in result.reason
    assert all(rude[one.start : one.end] == one.text for one in result.words)
    assert not calm.toxic


@pytest.mark.parametrize("text", ["Only an idiot would believe that.", "Hijo De Puta", "Eres un imbécil."])
def test_a_plain_insult_is_about_as_toxic_as_it_is_insulting(multilingual, text):
    result = multilingual.explain(text)
    assert result.toxic
    assert result.toxicity > result.concepts["insult"].probability - 0.1


def test_accents_are_read_in_either_unicode_form(multilingual):
    text = "¡Feliz año, qué alegría!"
    composed, apart, bare = multilingual.explain([text, unicodedata.normalize("NFD", text), "¡Feliz ano, que alegria!"])
    assert composed.toxicity == apart.toxicity != bare.toxicity


def test_a_language_that_was_not_measured_keeps_its_warning(multilingual):
    result = multilingual.explain("Σας ευχαριστώ πολύ για τη βοήθεια.")
    assert (result.language, result.warnings) == ("el", ["language"])
    assert "a language that the model reads" in result.reason


@pytest.mark.slow
def test_real_comments_from_a_site_that_it_has_not_seen(multilingual, shared_data):
    rows = pd.read_parquet(shared_data / "multilingual" / "jigsaw" / "test.parquet").sample(250, random_state=0)
    assert roc_auc_score(rows.toxic, [result.toxicity for result in multilingual.explain(rows.text)]) > 0.86


def test_it_ships_with_its_pair_in_files_that_git_hosts_take():
    assert Manifest.load(MULTILINGUAL).fingerprint == Manifest.load(MULTILINGUAL_PAIR).fingerprint
    assert max(file.stat().st_size for file in MULTILINGUAL.iterdir()) < 50e6


@pytest.mark.slow
def test_the_pruned_export_stays_close_to_its_pair(multilingual, shared_data):
    texts = pd.read_parquet(shared_data / "multilingual" / "textdetox" / "validation.parquet").text[:200]
    exact, fast = (
        pd.Series([result.toxicity for result in one.explain(texts)])
        for one in (ToxicityExplainer.from_pretrained(MULTILINGUAL_PAIR), multilingual)
    )
    assert exact.corr(fast) > 0.975
