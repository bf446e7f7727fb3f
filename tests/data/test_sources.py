from tests.commands import run_process
from tests.hub.stand_in import StandIn


def test_a_hub_dataset_that_is_a_script_is_refused_in_one_line(tmp_path):
    for name in ("repo", "hub"):
        (tmp_path / name).mkdir()
    (tmp_path / "repo" / "scripted.py").write_text("raise SystemExit('The script was run.')\n")
    with StandIn(tmp_path / "hub") as hub:
        hub.mirror("dataset", "someone/scripted", tmp_path / "repo")
        options = ("--source", "someone/scripted", "--output", tmp_path / "out")
        done = run_process("dataset", "sst2", *options, **hub.environment(tmp_path / "home"))
    (line,) = done.stderr.splitlines()
    assert line.startswith("Error: The dataset 'someone/scripted' is a Python script")
