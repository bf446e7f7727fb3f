from pathlib import Path

import pytest

from conceptx_hub import installation
from conceptx_hub.installation import FULL, SLIM, MissingLibraryError, require_for_pair


@pytest.mark.parametrize(
    ("package", "remedy"),
    [(SLIM, "run `conceptx export --model 'my pair' --output DIR`"), (FULL, "^This needs torch, which is missing")],
)
def test_a_pair_without_torch_is_to_be_exported_only_for_the_slim_package(monkeypatch, package, remedy):
    monkeypatch.setattr(installation, "_is_installed", package.__eq__)
    require_for_pair(Path("my pair"))  # Torch is still there.
    monkeypatch.setattr(installation, "find_spec", lambda module: None)
    with pytest.raises(MissingLibraryError, match=remedy):
        require_for_pair(Path("my pair"))
