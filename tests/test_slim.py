"""The slim package: its wheel, with only the libraries that it declares."""

import json
import os
import random
import shutil
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from conceptx_hub.data.labels import load_corpus
from conceptx_hub.package_digest import package_digest
from tests.conftest import ROOT
from tests.forum import TAUNT, verdicts
from tests.installs import SLIM, assert_declares_its_licences, build, call, declared, project, with_dependencies
from tests.service.running import SPANISH
from tests.weekly_loop import run_weekly_loop

INSULT, THANKS = "You are an idiot.", "Thank you for the help."
LIMIT = 500e6


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(SLIM, "wheel", tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def slim_python(wheel, tmp_path_factory):
    """An environment that holds the wheel, and links to the libraries that pip would bring. It needs no index."""
    folder = tmp_path_factory.mktemp("slim")
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/*/site-packages")
    zipfile.ZipFile(wheel).extractall(site)
    for library in with_dependencies(declared(SLIM)).values():
        for name in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(library.locate_file(name))
    return folder / "bin" / "python"


@pytest.fixture
def conceptx(slim_python, tmp_path):
    rows = "".join(f"{INSULT} {number},1\n{THANKS} {number},0\n" for number in range(100))
    (tmp_path / "rows.csv").write_text(f"text,toxic\n{rows}")

    def run(command, *arguments, check=True):
        line = (slim_python, "-m", "conceptx_hub", *command.split(), *arguments)
        return call(*line, cwd=tmp_path, check=check, HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path / "no-cache"))

    return run


def test_it_declares_a_part_of_what_the_full_package_does():
    full, slim = project(ROOT), project(SLIM)
    assert {line.partition(",<")[0] for line in slim["dependencies"]} < {
        line.partition(",<")[0] for line in full["dependencies"]
    }
    assert slim["optional-dependencies"]["bulk"] == full["optional-dependencies"]["bulk"]
    assert (slim["scripts"], slim["requires-python"]) == (full["scripts"], full["requires-python"])
    assert slim["license"] == full["license"]
    assert not {"torch", "transformers", "gradio", "spacy"} & set(with_dependencies(declared(SLIM)))


def test_its_wheel_is_the_package_less_the_torch_weights(wheel):
    files = (
        Path(folder, name) for folder, _, names in os.walk(ROOT / "conceptx_hub", followlinks=True) for name in names
    )
    left_out = {"__pycache__", "starter", "small_pair", "multilingual_pair"}
    kept = (file for file in files if not left_out & set(file.relative_to(ROOT).parts))
    held = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    assert held == {file.relative_to(ROOT).as_posix() for file in kept}
    assert "conceptx_hub/toxicity/small/model.onnx" in held
    assert_declares_its_licences(wheel)


def test_it_is_the_same_release_as_the_full_package(slim_python, tmp_path):
    program = "from conceptx_hub.package_digest import package_digest; print(package_digest())"
    assert call(slim_python, "-c", program, cwd=tmp_path).stdout.strip() == package_digest()


@pytest.mark.slow
def test_its_sdist_builds_the_same_wheel(wheel, tmp_path):
    shutil.unpack_archive(build(SLIM, "sdist", tmp_path), tmp_path / "source")
    again = build(next((tmp_path / "source").iterdir()), "wheel", tmp_path)
    ours, theirs = ({file.filename: file.CRC for file in zipfile.ZipFile(one).infolist()} for one in (wheel, again))
    assert ours == theirs


def test_it_scores_and_calibrates_offline_with_the_full_packages_default(conceptx, multilingual, tmp_path):
    result = json.loads(conceptx("toxicity --json", INSULT).stdout)
    assert result["toxic"]
    assert result["toxicity"] == pytest.approx(multilingual.explain(INSULT).toxicity)
    conceptx("calibrate rows.csv --false-alarms 0.1 --output policy.json")
    conceptx("toxicity --file rows.csv --policy policy.json --output scored.parquet")
    assert (tmp_path / "scored.parquet").is_file()


def test_the_weekly_loop_teaches_it_a_taunt_and_keeps_its_other_languages(slim_python, tmp_path):
    (tmp_path / "conceptx").write_text(f'#!/bin/sh\nexec {slim_python} -m conceptx_hub "$@"\n')
    (tmp_path / "conceptx").chmod(0o755)
    comparison, results = run_weekly_loop(tmp_path, tmp_path, verdicts(100, 0), verdicts(60, 1), [TAUNT, SPANISH])
    assert comparison["outcome"] == "better"
    assert [(one["toxic"], one["warnings"]) for one in results] == [(True, []), (False, [])]


@pytest.mark.install
def test_the_weekly_loop_improves_a_fresh_install_on_real_code_reviews(wheel, shared_data, tmp_path):
    call(sys.executable, "-m", "venv", "clean", cwd=tmp_path)
    call(tmp_path / "clean/bin/pip", "install", "--no-compile", wheel, cwd=tmp_path)
    reviews = load_corpus(shared_data / "toxicr" / "test.parquet", "test")
    rows = random.Random(0).sample(list(zip(reviews.texts, reviews.toxic, strict=True)), 1400)
    comparison, (result,) = run_weekly_loop(tmp_path / "clean/bin", tmp_path, rows[:400], rows[400:], ["Crap, again."])
    print(comparison["measures"])
    assert (comparison["outcome"], result["toxic"]) == ("better", True)
    assert comparison["measures"]["auc"]["change"]["low"] > 0
    shutil.rmtree(tmp_path / "clean")


def test_it_reads_other_languages_offline(conceptx):
    result = json.loads(conceptx("toxicity --json", "你这个废物，别再说了。").stdout)
    assert (result["toxic"], result["language"]) == (True, "zh")


def test_the_service_and_every_view_of_a_result_load(slim_python, tmp_path):
    program = f"""
import importlib, pkgutil, conceptx_hub.service
for module in pkgutil.walk_packages(conceptx_hub.service.__path__, "conceptx_hub.service."):
    importlib.import_module(module.name)
result = conceptx_hub.ToxicityExplainer.from_pretrained().explain({INSULT!r})
print(result, result._repr_html_())
"""
    assert "idiot" in call(slim_python, "-c", program, cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "command",
    [
        "serve",
        "explain Hello",
        "train rows.csv --concepts toxic --output new",
        "export --output new",
        f"toxicity Hello --model {ROOT}/tests/stored/55581d4/standalone",
        "audit rows.csv --output new",
    ],
    ids=lambda command: command.split()[0],
)
def test_a_command_that_needs_more_says_what_to_install(conceptx, command, tmp_path):
    done = conceptx(command, check=False)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "`pip uninstall conceptx-hub-slim`, and then `pip install .` in a clone" in done.stderr
    assert not (tmp_path / "new").exists()


def test_a_cluster_asks_for_ray(conceptx):
    done = conceptx("score-dataset . --output new --address auto", check=False)
    assert done.stderr == 'Error: This needs Ray. Install it with `pip install "ray[data]"`.\n'


def test_an_import_that_needs_more_says_what_to_install(slim_python, tmp_path):
    program = """
import sys
for line in sys.argv[1:]:
    try:
        exec(line)
    except ImportError as error:
        print(error)
"""
    lines = [
        "from conceptx_hub import ConceptX",
        "from conceptx_hub.app.page import build_page",
        "from conceptx_hub.audit import audit_classifier; audit_classifier('rows.csv')",
        "from conceptx_hub.llm import LocalLLM; LocalLLM()",
        "from conceptx_hub.llm import ChatAPI; ChatAPI('name', base_url='http://127.0.0.1/v1')",
        "from conceptx_hub.llm.embeddings import Embedder; Embedder()",
        "from conceptx_hub.prompts.plan import plan_explanation; plan_explanation('Describe a cat.')",
    ]
    said = call(slim_python, "-c", program, *lines, cwd=tmp_path).stdout.splitlines()
    assert [line for line, answer in zip(lines, said, strict=True) if "slim package leaves out" not in answer] == []


def test_it_warns_beside_the_full_package(slim_python, tmp_path):
    (tmp_path / "conceptx_hub-0.1.0.dist-info").mkdir()
    (tmp_path / "conceptx_hub-0.1.0.dist-info/METADATA").write_text("Name: conceptx-hub\nVersion: 0.1.0\n")
    command = (slim_python, "-m", "conceptx_hub", "--version")
    assert "both installed" in call(*command, cwd=tmp_path).stderr
    assert not call(*command, cwd=slim_python.parent).stderr


@pytest.mark.install
def test_a_wheel_and_a_git_url_each_give_a_small_offline_install(wheel, tmp_path):
    call(sys.executable, "-m", "venv", "clean", cwd=tmp_path)
    pip, conceptx = tmp_path / "clean/bin/pip", tmp_path / "clean/bin/conceptx"
    for source in (wheel, f"git+{ROOT.as_uri()}#subdirectory=slim"):
        call(pip, "install", source, cwd=tmp_path, PYTHONPYCACHEPREFIX="")
        size = sum(file.lstat().st_size for file in (tmp_path / "clean").rglob("*"))
        print(f"{source}: {size / 1e6:.0f} MB")
        assert size <= LIMIT
        scored = call(conceptx, "toxicity", INSULT, "--json", cwd=tmp_path, HF_HUB_OFFLINE="1")
        assert json.loads(scored.stdout)["toxic"]
        call(pip, "uninstall", "--yes", "conceptx-hub-slim", cwd=tmp_path)
    shutil.rmtree(tmp_path / "clean")
