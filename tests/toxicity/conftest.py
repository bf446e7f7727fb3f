import pytest

from conceptx_hub import ToxicityExplainer


@pytest.fixture(params=["explainer", "onnx_explainer"])
def either(request):
    """The starter pair on each back end."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session", params=["small", "starter"])
def shipped(request):
    """Each model that ships. A test of long text can ask for the starter's export, which is quicker."""
    if request.param == "small":
        return ToxicityExplainer.from_pretrained("small")
    return request.getfixturevalue({"starter": "explainer", "export": "onnx_explainer"}[request.param])
