import sys

from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import MULTILINGUAL, SMALL


def test_small_is_the_packaged_export_unless_a_folder_has_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert locate("small") == SMALL
    (tmp_path / "small").mkdir()
    assert locate("small").resolve() == tmp_path.resolve() / "small"


def test_the_default_is_the_same_with_and_without_torch(monkeypatch):
    assert locate(None) == MULTILINGUAL
    monkeypatch.setitem(sys.modules, "torch", None)
    assert locate(None) == MULTILINGUAL
