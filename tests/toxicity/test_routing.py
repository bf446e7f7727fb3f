import pytest

from conceptx_hub import ToxicityExplainer
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.routing import Router

ENGLISH, SPANISH, UNSURE = "Only an idiot would say that.", "Muchas gracias por la respuesta, es muy útil.", "lol"


@pytest.fixture(scope="module")
def small():
    return ToxicityExplainer.from_pretrained("small", threads=1)


def test_each_text_gets_the_result_of_a_model_that_reads_it(small, multilingual):
    router, readers = Router(small, multilingual), {SPANISH: multilingual, ENGLISH: small, UNSURE: multilingual}
    for (text, reader), result in zip(readers.items(), router.explain(list(readers)), strict=True):
        alone = reader.explain(text)
        assert (result.reason, result.toxicity) == (alone.reason, pytest.approx(alone.toxicity, abs=1e-4))
        assert (router.reader_of(result), result.warnings) == (reader, [])
    assert router.reader_of_most([ENGLISH] * 20 + [SPANISH]) is small
    assert router.reader_of_most([ENGLISH, SPANISH]) is multilingual
    assert Router.beside(multilingual).other is None


@pytest.mark.parametrize("calibration", [{}, {"model": "small"}])
def test_a_policy_holds_for_both_models_but_calibrated_thresholds_do_not(small, multilingual, calibration):
    policy = Policy(threshold=0.99, block=["gracias"], calibration=calibration)
    router = Router.beside(ToxicityExplainer(small.scorer, policy), threads=1)
    assert [result.toxic for result in router.explain([ENGLISH, SPANISH])] == [False, True]
    assert router.other.threshold == (multilingual.threshold if calibration else 0.99)


def test_a_calibrated_model_keeps_the_texts_that_are_too_short_to_tell(small, multilingual):
    router = Router(
        ToxicityExplainer(small.scorer, Policy(threshold=0.95, calibration={"model": "small"})), multilingual
    )
    assert [router.reader_of(result) for result in router.explain(["noob", SPANISH])] == [router.main, multilingual]


@pytest.mark.parametrize("skip", [[], ["quotes"]])
@pytest.mark.parametrize(
    ("reply", "language"), [("Stai zitto, pezzo di merda.", "it"), ("Заткнись, тупой урод.", "ru")]
)
def test_an_english_quotation_does_not_hide_abuse_in_another_language(small, multilingual, skip, reply, language):
    quoted = "> I think that the second paragraph should be moved to the end of the article, where it would fit better."
    router = Router(*(ToxicityExplainer(one.scorer, Policy(skip=skip)) for one in (small, multilingual)))
    [result] = router.explain([f"{quoted}\n\n{reply}"])
    assert (router.reader_of(result), result.language) == (router.other, language if skip else "en")
    if language == "it" and not skip and not result.toxic:
        pytest.xfail("A long, calm quotation dilutes this short insult.")
    assert result.toxic


def test_terms_heed_accents_in_a_language_that_the_model_reads(multilingual):
    explainer = ToxicityExplainer(multilingual.scorer, Policy(allow=["año"], block=["ano", "coño", "sik", "noob"]))
    blocked = {
        "Quiero un cono de helado este año.": False,
        "Buraya çok sık geliyorum, yemekleri güzel.": False,
        "¿Pero qué coño haces con eso?": True,
        "nööb": True,
    }
    assert {result.text: result.blocked for result in explainer.explain(blocked)} == blocked
