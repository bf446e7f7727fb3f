"""Each package's own tests pass with the lowest versions that it declares."""

import shutil
import sys

import pytest

from tests.conftest import ROOT
from tests.installs import SLIM, call, declared

pytestmark = pytest.mark.install

UV = (sys.executable, "-m", "uv", "--quiet")
TEST_TOOLS = ("filelock", "httpx", "hypothesis", "openpyxl", "pandas", "pytest")
# Between them, these use every library that the two packages declare, on small models.
SLIM_TESTS = [
    "cli/test_calibrate.py",
    "data/formats",
    "data/test_writers.py",
    "service/test_app.py",
    "service/test_native.py",
    "service/perspective/test_comments.py",
    "toxicity/text/test_undisguise.py",
    "toxicity/text/test_language.py",
]
FULL_TESTS = [
    "test_stored.py",
    "test_stored_work.py",
    "cli/test_dataset.py",
    "data/test_sources.py",
    "llm/test_api.py",
    "llm/test_embeddings.py",
    "prompts/evaluation/test_comparison.py",
]


def pass_with_the_lowest(package, tests, base_python, folder):
    """Install the lowest versions that fit together, but for torch, over what `base_python` has."""
    (folder / "torch.txt").write_text("torch")
    call(*UV, "venv", "--system-site-packages", "--python", base_python, "lowest", cwd=folder)
    python = folder / "lowest/bin/python"
    options = ("--python", python, "--excludes", "torch.txt", "--only-binary", ":all:")
    lowest = ("--resolution", "lowest-direct", "--output-file", "lowest.txt")
    call(*UV, "pip", "compile", package / "pyproject.toml", *options, *lowest, cwd=folder)
    call(*UV, "pip", "install", *options, "--requirements", "lowest.txt", *TEST_TOOLS, cwd=folder)
    pytest_options = ("--quiet", "--tb=short", "--basetemp", folder / "runs")
    paths = [ROOT / "tests" / name for name in tests]
    print(call(python, "-m", "pytest", *pytest_options, *paths, cwd=ROOT, PYTHONPATH=str(ROOT)).stdout)


def test_the_slim_package(tmp_path):
    pass_with_the_lowest(SLIM, SLIM_TESTS, sys.executable, tmp_path)


@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba: PyPI's torch brings gigabytes of CUDA")
def test_the_full_package(tmp_path):
    (torch,) = (requirement for requirement in declared(ROOT) if requirement.name == "torch")
    (lowest,) = (bound.version for bound in torch.specifier if bound.operator == ">=")
    wanted = ("python=3.11", f"pytorch={lowest}=cpu*")
    call("micromamba", "create", "--yes", "--prefix", tmp_path / "torch", "-c", "conda-forge", *wanted, cwd=tmp_path)
    pass_with_the_lowest(ROOT, FULL_TESTS, tmp_path / "torch/bin/python", tmp_path)
