import pytest

from conceptx_hub import ToxicityExplainer


@pytest.fixture(params=["explainer", "onnx_explainer"])
def either(request):
    """The starter pair on each back end."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session", params=["multilingual", "small", "starter"])
def shipped(request):
    """Each model that ships. A test of long text can ask for the starter's export, which is quicker."""
    if request.param in ("multilingual", "small"):
        return ToxicityExplainer.from_pretrained(request.param)
    return request.getfixturevalue({"starter": "explainer", "export": "onnx_explainer"}[request.param])
