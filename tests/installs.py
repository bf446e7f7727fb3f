"""Build and install the two packages as users do, away from the checkout."""

import os
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import PathDistribution, distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from conceptx_hub.licences import LICENCE_TEXTS
from tests.conftest import ROOT

SLIM = ROOT / "slim"


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["project"]


def declared(folder, *extras):
    lines = project(folder)["dependencies"]
    lines += [line for extra in extras for line in project(folder)["optional-dependencies"][extra]]
    return [Requirement(line) for line in lines]


def with_dependencies(requirements):
    """Return the installed distributions that pip would bring for these."""
    found, waiting = {}, list(requirements)
    while waiting:
        name = canonicalize_name(waiting.pop().name)
        if name not in found:
            found[name] = distribution(name)
            needs = map(Requirement, found[name].requires or [])
            waiting += [need for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return found


def build(folder, target, output):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", target, "-d", output], cwd=folder, check=True)
    return next(output.glob("*.whl" if target == "wheel" else "*.tar.gz"))


def assert_declares_its_licences(wheel):
    (info,) = (path for path in zipfile.Path(wheel).iterdir() if path.name.endswith(".dist-info"))
    metadata = PathDistribution(info).metadata
    files = [info / "licenses" / name for name in metadata.get_all("License-File")]
    assert {one.name: one.read_bytes() for one in files} == {
        one.name: one.read_bytes() for one in LICENCE_TEXTS.iterdir()
    }
    assert len(metadata["License-Expression"].split(" AND ")) == len(list(LICENCE_TEXTS.glob("LICENSE-*")))


def clean_environment():
    """Python would find the checkout through PYTHONPATH."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "CONCEPTX"))}


def call(*command, cwd, check=True, **environment):
    done = subprocess.run(command, cwd=cwd, env=clean_environment() | environment, capture_output=True, text=True)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done
