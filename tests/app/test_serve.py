import signal
import socket
import subprocess
import sys
from functools import partial

import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.toxicity.policy import Policy
from tests.app.calls import curl
from tests.commands import run


@pytest.mark.slow
def test_serve_answers_from_an_onnx_export_under_a_policy_and_logs_no_text(tmp_path):
    policy = tmp_path / "policy.json"
    Policy(block=["spoiler"]).save(policy)
    command = [
        sys.executable,
        "-m",
        "conceptx_hub",
        "serve",
        "--model",
        "small",
        "--policy",
        policy,
        "--threshold",
        "1",
    ]
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job would ignore it.
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, **pipes, text=True, preexec_fn=hear_ctrl_c) as server:
        try:
            url = next(line for line in server.stdout if "is at http://127.0.0.1:" in line).split()[4].rstrip("/")
            rude, blocked = curl(url, "toxicity", {"data": [["You are an idiot.", "A spoiler."]]})
            expected = ToxicityExplainer.from_pretrained("small").explain("You are an idiot.")
            assert rude["toxicity"] == pytest.approx(expected.toxicity, abs=0.01)
            assert (expected.toxic, rude["toxic"], blocked["toxic"]) == (True, False, True)
            server.send_signal(signal.SIGINT)
            assert "idiot" not in server.communicate(timeout=60)[0]
            assert server.returncode == 0
        finally:
            server.kill()


def test_a_busy_port_and_a_wrong_model_get_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(ConceptXError, match="another --port"):
        run("serve", "--port", busy.getsockname()[1])
    with pytest.raises(ConceptXError, match=tmp_path.name):
        run("serve", "--model", tmp_path)
