import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import tomllib
import venv
import zipfile
from importlib.metadata import version

import httpx2
import pytest
from packaging.requirements import Requirement
from playwright.sync_api import expect, sync_playwright

from conceptx_hub import ToxicityExplainer
from conceptx_hub.hub.repos import Release
from conceptx_hub.hub.stage import stage
from scripts.chromium import launch_chromium
from tests.app.tabs.steps import EXAMPLE_PANELS, click, fill, open_tab, panel, upload
from tests.commands import run_process
from tests.conftest import ROOT
from tests.hub.card_rules import card_errors, front_matter
from tests.hub.public import EMBEDDER, ENTAILMENT, LLM, mirror_model
from tests.hub.stand_in import READ_TOKEN, WRITE_TOKEN

# Python itself would find the checkout through these.
CLEAN = {
    name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "CONCEPTX", "VIRTUAL_ENV"))
}


def requirements(folder):
    return [Requirement(line) for line in (folder / "requirements.txt").read_text().splitlines() if line[0] != "#"]


def test_the_requirements_follow_the_packages_own():
    ours = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    ours = {requirement.name: requirement.specifier for requirement in ours}
    assert front_matter((ROOT / "space" / "README.md").read_text("utf-8"))["sdk_version"] in ours.pop("gradio")
    del ours["onnx"], ours["onnxscript"]  # Only an export needs them.
    listed = {requirement.name: requirement.specifier for requirement in requirements(ROOT / "space")}
    assert listed == ours | {"torch": "", "en_core_web_sm": ""}


def test_the_staged_space_names_its_models_and_holds_no_weights_but_the_checkers(publish, tmp_path):
    publish("--only", "space", "--dry-run", tmp_path, "--source-url", "https://git.example/a/b")
    folder = tmp_path / "conceptx-space"
    card = (folder / "README.md").read_text("utf-8")
    assert not card_errors(card, "space")
    assert "tester/conceptx-target" in front_matter(card)["models"]
    assert "conceptx-sst2" not in card
    assert front_matter(card)["license"] == "mit"
    (tmp_path / "more").mkdir()
    stage(Release("tester", parts=["space", "multilingual", "genderbias"]), tmp_path / "more")
    hosting = (tmp_path / "more" / "conceptx-space" / "README.md").read_text("utf-8")
    assert "(https://huggingface.co/datasets/tester/conceptx-genderbias)" in hosting
    assert front_matter(hosting)["license"] == "openrail++"
    for repo in ("conceptx-space", "conceptx-multilingual"):
        files = {path.name for path in (tmp_path / "more" / repo).iterdir()}
        assert files >= {"LICENSE-OPENRAIL", "LICENSE-APACHE", "NOTICE"}
    assert (folder / "conceptx_hub" / "app" / "page.py").is_file()
    binary = {path.name for path in folder.rglob("*") if path.suffix in (".safetensors", ".pyc")}
    assert binary == {"adapter.safetensors", "sorter.safetensors"}
    assert sum(path.stat().st_size for path in folder.rglob("*.safetensors")) < 3e6

    def setting(variable="CONCEPTX_MODEL", **environment):
        preamble = (folder / "app.py").read_text().removesuffix((ROOT / "space" / "app.py").read_text())
        (folder / "choice.py").write_text(preamble + f"print(os.environ['{variable}'], end='')")
        return subprocess.check_output([sys.executable, folder / "choice.py"], env=CLEAN | environment, text=True)

    assert setting() == "tester/conceptx-target"
    assert setting("CONCEPTX_SOURCE_URL") == "https://git.example/a/b"
    assert setting(CONCEPTX_MODEL="other/pair") == "other/pair"
    (tmp_path / "conceptx-target").mkdir()
    assert setting() == str(tmp_path.resolve() / "conceptx-target")


@pytest.mark.slow
def test_a_wheel_stages_the_same_repos_as_the_checkout(stand_in, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    staged = []
    for source in (tmp_path / "installed", ROOT):
        output = tmp_path / f"from-{source.name}"
        command = ["publish", "--namespace", "tester", "--only", "space,genderbias", "--dry-run", output]
        environment = CLEAN | stand_in.environment(tmp_path / "home")
        subprocess.run([sys.executable, "-m", "conceptx_hub", *command], cwd=source, env=environment, check=True)
        staged.append({path.relative_to(output): path.read_bytes() for path in output.rglob("*") if path.is_file()})
    assert staged[0].keys() == staged[1].keys()
    assert [path for path in staged[0] if staged[0][path] != staged[1][path]] == []


def install(space, folder):
    """Install as a Space's build does, but for the tagger: it comes from GitHub, not from a package index."""
    sdk = front_matter((space / "README.md").read_text("utf-8"))["sdk_version"]
    listed = [str(requirement) for requirement in requirements(space) if not requirement.url]
    torch = re.sub(r"\+.*", "", version("torch"))
    venv.create(folder)
    python = folder / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, *listed, f"gradio[oauth,mcp]=={sdk}", "spaces", f"torch=={torch}"], env=CLEAN, check=True)
    return python


def wait_until_up(url, server):
    for _ in range(600):
        assert server.poll() is None, "The Space stopped."
        try:
            return httpx2.get(url).raise_for_status()
        except httpx2.TransportError:
            time.sleep(1)
    pytest.fail("The Space did not start.")


def use_every_panel(url, bookings):
    """Visit each tab, which must book nothing, and then run each of the page's own routes."""
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page()
        page.route(lambda asked: not asked.startswith(url), lambda route: route.abort())
        expect.set_options(timeout=180_000)
        page.goto(url)
        for tab, name in EXAMPLE_PANELS.items():
            open_tab(page, tab)
            panel(page, name, "result")
        open_tab(page, "Use it")
        expect(page.get_by_role("group", name="Python")).to_contain_text('Client("tester/conceptx-space")')
        assert not bookings.exists()

        rows = [["text", "label"], ["So the idiot walked home", 1], ["So the cat walked home", 0]]
        open_tab(page, "Comments")
        upload(page, "scores", rows)
        for button in ("Explain the verdict", "Score the file", "So the idiot"):
            click(page, button)
        open_tab(page, "Audit")
        upload(page, "audit", rows)
        click(page, "Audit the file")
        expect(panel(page, "audit")).to_contain_text("Audit of comments.csv")
        assert not bookings.exists()

        open_tab(page, "Prompts")
        fill(page, "Prompt", "Dogs bark.")
        for button, name in [("Explain the response", "prompt"), ("Remove it", "steering")]:
            click(page, button)
            expect(panel(page, name).locator(".cx-prompt").first).to_have_text("Dogs bark.")
        open_tab(page, "Trace")
        click(page, "A support chat")
        expect(panel(page, "trace")).to_contain_text("Message 1: system")
        routes = [one["api_name"] for one in httpx2.get(f"{url}/config").json()["dependencies"] if one["backend_fn"]]
        expect(page.locator("cx-panel[state=result]")).to_have_count(len(routes) - 4)  # Less the API's.


@pytest.mark.install
def test_a_private_space_answers_every_route_on_zerogpu_in_a_clean_environment(stand_in, tiny_pair, tmp_path):
    from gradio_client import Client

    options = ("--namespace", "tester", "--model", tiny_pair, "--only", "target,concept,space", "--private")
    publisher = stand_in.environment(tmp_path / "publisher", WRITE_TOKEN)
    done = run_process("publish", *options, **publisher, CONCEPTX_SPACE_TOKEN=READ_TOKEN)
    assert done.returncode == 0, done.stderr
    repo = stand_in.repos["space", "tester/conceptx-space"]
    space = tmp_path / "space"
    for path, blob in repo.files.items():
        (space / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(blob.file, space / path)
    python = install(space, tmp_path / "environment")
    for model in (LLM, EMBEDDER, ENTAILMENT):
        mirror_model(stand_in, model)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = CLEAN | stand_in.environment(tmp_path / "home") | repo.secrets
    environment |= {"CONCEPTX_LLM": LLM, "GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_SERVER_PORT": str(port)}
    environment |= {"CONCEPTX_MULTILINGUAL": "tester/conceptx-target", "SPACE_ID": "tester/conceptx-space"}
    url, bookings = f"http://127.0.0.1:{port}", tmp_path / "bookings"
    command = [python, "-u", ROOT / "tests" / "hub" / "zero_gpu.py", bookings]
    server = subprocess.Popen(command, cwd=space, env=environment, start_new_session=True)
    try:
        wait_until_up(url, server)
        use_every_panel(url, bookings)
        client = Client(url, token=False, analytics_enabled=False)
        verdict, _ = client.predict(["So the idiot walked home", "Eres un idiota total"], api_name="/toxicity")
        explanation = client.predict("Describe a happy dog.", budget=8, max_new_tokens=4, api_name="/explain")
        steering = client.predict("Dog", max_new_tokens=4, to="Cat", api_name="/steer")
        trace = client.predict([{"role": "system", "content": "It is red."}], "It is not red.", api_name="/trace")
        booked = bookings.read_text().split()
    finally:
        os.killpg(server.pid, signal.SIGKILL)  # With its forked workers.
        server.wait()
        shutil.rmtree(tmp_path)
    expected = ToxicityExplainer.from_pretrained(tiny_pair).explain("So the idiot walked home")
    assert verdict["toxicity"] == pytest.approx(expected.toxicity, abs=1e-5)
    assert "dog" in [concept["text"] for concept in explanation["concepts"]]
    assert (steering["edited_prompt"], trace["finding"]) == ("Cat", "contradicted")
    assert len(booked) == 6  # One for each explanation, steer and trace.
