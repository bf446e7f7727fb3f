import torch

from conceptx_hub.modelling.training import checkpoint


def test_another_releases_checkpoint_starts_again(tmp_path, monkeypatch, caplog):
    saved = checkpoint.Checkpoint(tmp_path / "target.safetensors", "the same run")
    saved.save({"weight": torch.ones(2)}, 7, [0.5])
    assert saved.load()[1:] == (7, [0.5])
    monkeypatch.setattr(checkpoint, "package_digest", lambda: "other code")
    assert saved.load() == ({}, 0, [])
    assert "another release" in caplog.text
