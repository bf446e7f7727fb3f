"""The full package as users install it, used from outside the checkout."""

import ast
import json
import os
import sys
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name

from tests.conftest import ROOT
from tests.installs import assert_declares_its_licences, build, call, declared

# Gradio's client and pydantic's core come with them, and `spaces` is imported only where a Space's build has put it.
BROUGHT_BY_OTHERS = {"gradio-client", "pydantic-core", "spaces"}
# torch's exporter imports it.
NEVER_IMPORTED = {"onnxscript"}


def imports_in(*folders):
    """Yield the module and the name of every import."""
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((alias.name, "") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((node.module, alias.name) for alias in node.names)


def libraries_in(*folders):
    homes, own = packages_distributions(), {"conceptx_hub", "tests", "benchmarks", "scripts"}
    homes["google"] = ["protobuf"]  # Several libraries share that name.
    modules = {module.partition(".")[0] for module, _ in imports_in(*folders)} - sys.stdlib_module_names - own
    return {canonicalize_name(homes.get(module, [module])[0]) for module in modules}


def names(requirements):
    return {canonicalize_name(requirement.name) for requirement in requirements}


def test_the_package_declares_what_it_imports_and_no_more():
    assert libraries_in("conceptx_hub") - BROUGHT_BY_OTHERS == names(declared(ROOT, "bulk")) - NEVER_IMPORTED


def test_make_installs_what_the_tests_import():
    assert libraries_in("tests") - BROUGHT_BY_OTHERS - names(declared(ROOT, "bulk", "dev")) == set()


def test_no_module_imports_anothers_underscored_names():
    """Ruff checks only attributes."""
    ours = [(module, name) for module, name in imports_in("conceptx_hub") if module.startswith("conceptx_hub")]
    assert ours
    assert [(module, name) for module, name in ours if name.startswith("_") and not name.endswith("__")] == []


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    walk = os.walk(ROOT / "conceptx_hub")
    files = (Path(folder, name) for folder, _, names in walk for name in names if not name.endswith(".pyc"))
    held = set(zipfile.ZipFile(wheel := build(ROOT, "wheel", tmp_path)).namelist())
    assert {path.relative_to(ROOT).as_posix() for path in files} - held == set()
    assert_declares_its_licences(wheel)


@pytest.mark.install
def test_a_wheel_and_a_git_url_each_give_a_working_command(tmp_path):
    def run(*command):
        return call(*command, cwd=tmp_path)

    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", "clean")
    pip, conceptx = tmp_path / "clean/bin/pip", tmp_path / "clean/bin/conceptx"
    for source in (next(tmp_path.glob("*.whl")), f"git+{ROOT.as_uri()}"):
        run(pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", source)
        assert json.loads(run(conceptx, "toxicity", "You are an idiot.", "--json").stdout)["toxic"]
        explained = run(conceptx, "explain", "Describe a cat.", "--max-new-tokens", "8", "--json")
        assert "cat" in [concept["text"] for concept in json.loads(explained.stdout)["concepts"]]
        assert "spacy download en_core_web_sm" in explained.stderr
        run(pip, "uninstall", "--yes", "conceptx-hub")
