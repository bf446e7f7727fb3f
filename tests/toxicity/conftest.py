import pytest

from conceptx_hub import ToxicityExplainer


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
