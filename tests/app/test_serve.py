import signal
import socket
import subprocess
import sys
from functools import partial

import pytest

from conceptx_hub.errors import ConceptXError
from tests.app.calls import curl
from tests.commands import run


def test_serve_answers_from_an_onnx_export_and_logs_no_text(onnx_folder, onnx_explainer):
    command = [sys.executable, "-m", "conceptx_hub", "serve", "--model", onnx_folder]
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job would ignore it.
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, **pipes, text=True, preexec_fn=hear_ctrl_c) as server:
        try:
            url = next(line for line in server.stdout if "is at http://127.0.0.1:" in line).split()[4].rstrip("/")
            [reply] = curl(url, "toxicity", {"data": [["You are an idiot."]]})
            assert reply["toxicity"] == pytest.approx(onnx_explainer.explain("You are an idiot.").toxicity, abs=1e-4)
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
