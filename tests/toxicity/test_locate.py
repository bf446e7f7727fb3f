import sys

from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import SMALL, STARTER


def test_small_is_the_packaged_export_unless_a_folder_has_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert locate("small") == SMALL
    (tmp_path / "small").mkdir()
    assert locate("small").resolve() == tmp_path.resolve() / "small"


def test_the_default_is_small_only_without_torch(monkeypatch):
    assert locate(None) == STARTER
    monkeypatch.setitem(sys.modules, "torch", None)
    assert locate(None) == SMALL
