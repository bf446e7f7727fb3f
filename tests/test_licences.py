"""The licences that travel with a model. `test_install` and `test_slim` check those of the packages."""

import hashlib
import shutil

import pytest

from conceptx_hub import licences
from conceptx_hub.licences import LICENCE_TEXTS, licence_of, write_licences
from conceptx_hub.modelling.training.starting import earlier_trainings
from conceptx_hub.toxicity.locate import model_digest
from conceptx_hub.toxicity.manifest import MULTILINGUAL, SMALL, STARTER, Manifest
from tests.conftest import ROOT


def licences_in(folder):
    """Return the licences in a model's folder, each of which must be a true copy that its NOTICE names."""
    found = list(folder.glob("LICENSE-*"))
    for path in found:
        assert path.read_bytes() == (LICENCE_TEXTS / path.name).read_bytes()
        assert f"{path.name}: " in (folder / "NOTICE").read_text()
    return {path.name.removeprefix("LICENSE-") for path in found}


@pytest.mark.parametrize(
    ("model", "forced", "files"),
    [
        (STARTER, None, {"MIT"}),
        (SMALL, None, {"MIT", "APACHE"}),
        (MULTILINGUAL, "openrail++", {"MIT", "APACHE", "OPENRAIL"}),
    ],
    ids=["starter", "small", "multilingual"],
)
def test_a_saved_model_and_its_descendants_carry_what_they_inherit(model, forced, files, tmp_path):
    manifest = Manifest.load(model)
    manifest.save(tmp_path)
    assert (licence_of(manifest.training), licences_in(tmp_path)) == (forced, files)
    own = {"base": manifest.training["base"], "data": {"sha256": "0"}}
    (later := tmp_path / "later").mkdir()
    write_licences(training := own | {"earlier": [*earlier_trainings(manifest), own]}, later)
    assert (licence_of(training), licences_in(later)) == (forced, files)


def test_a_model_that_owes_us_nothing_gets_no_licence(tiny_pair, tmp_path):
    for training in ({}, Manifest.load(tiny_pair).training):
        write_licences(training, tmp_path)
        assert licence_of(training) is None
    assert not list(tmp_path.iterdir())


def test_recording_a_figure_in_a_shipped_model_adds_no_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(licences, "_PACKAGE", tmp_path.resolve())
    monkeypatch.setattr(licences, "_our_data", set)
    Manifest.load(MULTILINGUAL).save(tmp_path)
    assert not licences_in(tmp_path)


def test_licences_do_not_change_a_models_digest(tmp_path):
    folder = shutil.copytree(SMALL, tmp_path / "small")
    write_licences(Manifest.load(SMALL).training, folder)
    assert licences_in(folder)
    assert model_digest(folder) == model_digest(SMALL)


def test_others_texts_are_as_they_were_published():
    names = ("LICENSE-APACHE", "LICENSE-OPENRAIL")
    digests = [hashlib.sha256((LICENCE_TEXTS / name).read_text("utf-8").encode()).hexdigest()[:16] for name in names]
    assert digests == ["cfc7749b96f63bd3", "255ff03c8a911bbf"]


def test_the_notice_names_every_licence_and_every_folder_of_weights():
    notice, package = (LICENCE_TEXTS / "NOTICE").read_text(), ROOT / "conceptx_hub"
    weights = {f"{path.parent.relative_to(package).as_posix()}/" for path in package.rglob("*.safetensors")}
    assert weights
    assert [name for name in (*weights, *(one.name for one in LICENCE_TEXTS.glob("LIC*"))) if name not in notice] == []


def test_the_projects_licence_is_the_one_in_the_package():
    """Code hosts do not follow a link, so there are two files."""
    assert (ROOT / "LICENSE").read_bytes() == (LICENCE_TEXTS / "LICENSE-MIT").read_bytes()
