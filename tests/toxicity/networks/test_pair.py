import json
import shutil

import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.toxicity.manifest import STARTER
from tests.commands import run_process


def test_the_starter_is_small_and_holds_no_pickle():
    files = list(STARTER.iterdir())
    assert sum(file.stat().st_size for file in files) <= 25_000_000
    assert {file.suffix for file in files} == {".json", ".safetensors"}


@pytest.mark.slow
def test_a_folder_loads_with_no_network_and_no_cache(tiny_pair, tmp_path):
    done = run_process(
        "toxicity", "So idiot", "--json", "--model", tiny_pair, HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path)
    )
    assert json.loads(done.stdout)["toxic"] is True


def test_a_newer_format_asks_for_an_upgrade(tiny_pair, tmp_path):
    manifest = shutil.copytree(tiny_pair, tmp_path / "pair") / "conceptx.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(ConceptXError, match="Upgrade"):
        ToxicityExplainer.from_pretrained(manifest.parent)


@pytest.mark.parametrize(
    "name", ["conceptx.json", "probes.safetensors", "concept.safetensors", "target/model.safetensors"]
)
def test_a_cut_off_file_is_refused(tiny_pair, tmp_path, name):
    damaged = shutil.copytree(tiny_pair, tmp_path / "pair") / name
    damaged.write_bytes(damaged.read_bytes()[:100])
    with pytest.raises(ConceptXError):
        ToxicityExplainer.from_pretrained(tmp_path / "pair")
