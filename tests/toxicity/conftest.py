import pytest

from conceptx_hub import ToxicityExplainer
from conceptx_hub.data.labels import load_corpus


@pytest.fixture(scope="session")
def real_comments(shared_data):
    corpus = load_corpus(shared_data / "civil_comments", "validation")
    return corpus.select([len(text) < 160 for text in corpus.texts]).sample(40, seed=0).texts


@pytest.fixture(params=["explainer", "onnx_explainer"])
def either(request):
    """The starter pair on each back end."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session", params=["small", "starter"])
def shipped(request):
    """Each model that ships."""
    return (
        ToxicityExplainer.from_pretrained("small") if request.param == "small" else request.getfixturevalue("explainer")
    )
