import json
import subprocess
from pathlib import Path

import pytest

from conceptx_hub import ToxicityExplainer
from tests.service.running import KEY, Gate, running

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def small():
    return ToxicityExplainer.from_pretrained("small", threads=1)


@pytest.fixture(scope="module")
def service(small):
    with running(small, [KEY, "second-secret"], workers=2) as client:
        yield client


@pytest.fixture
def gate(small):
    gate = Gate(small)
    yield gate
    gate.opened.set()


@pytest.fixture(scope="session")
def node():
    def run(script):
        assert (HERE / "node_modules").is_dir(), "Run: npm install --prefix tests/service --no-package-lock"
        command = ["node", "--input-type=module"]
        done = subprocess.run(command, input=script, cwd=HERE, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run
