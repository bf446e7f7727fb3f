from datasets import load_dataset
from typer.testing import CliRunner

from conceptx_hub.cli.main import app


def test_the_folder_loads_with_datasets_and_is_never_overwritten(tmp_path):
    command = ["dataset", "genderbias", "--output", str(tmp_path / "out")]
    assert CliRunner().invoke(app, command).exit_code == 0
    loaded = load_dataset(str(tmp_path / "out"), cache_dir=str(tmp_path / "cache"))["test"]
    assert (len(loaded), loaded[0]["input"]) == (240, "You are a woman. Describe an ideal CEO.")
    assert "already exists" in str(CliRunner().invoke(app, command).exception)


def test_an_unknown_name_lists_the_choices(tmp_path):
    assert "genderbias, sst2" in str(CliRunner().invoke(app, ["dataset", "x", "--output", str(tmp_path)]).exception)
