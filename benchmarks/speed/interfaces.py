"""The ways in that programs use. Each has a method for every feature that it offers, which raises if that fails."""

import json
import subprocess
import sys
from pathlib import Path

import httpx2
import pandas as pd
from gradio_client import Client

from benchmarks.speed.jobs import GENERATING
from conceptx_hub import ConceptX, ToxicityExplainer
from conceptx_hub.audit import audit_classifier

Chat = list[dict[str, str]]


def as_file(texts: list[str], folder: Path) -> Path:
    pd.DataFrame({"text": texts}).to_csv(path := folder / "comments.csv", index=False)
    return path


class Library:
    def __init__(self, model: str | None) -> None:
        self.explainer, self.conceptx = ToxicityExplainer.from_pretrained(model), ConceptX()

    def score(self, texts: list[str]) -> None:
        self.explainer.explain(texts)

    def audit(self, file: Path) -> None:
        audit_classifier(file, model=self.explainer)

    def explain(self, prompt: str) -> None:
        self.conceptx.explain(prompt, **GENERATING)

    def steer(self, prompt: str) -> None:
        self.conceptx.steer(prompt, **GENERATING)

    def trace(self, chat: Chat) -> None:
        self.conceptx.trace(chat)


class Command:
    """A new process each time."""

    def __init__(self, model: str | None, folder: Path) -> None:
        self.model, self.folder = ["--model", model] if model else [], folder
        self.generating = [f"--{name.replace('_', '-')}={value}" for name, value in GENERATING.items()]

    def _run(self, *arguments: str | Path) -> None:
        subprocess.run([sys.executable, "-m", "conceptx_hub", *arguments], check=True, capture_output=True)

    def score(self, texts: list[str]) -> None:
        given = ["--", *texts] if len(texts) == 1 else ["--file", as_file(texts, self.folder)]
        self._run("toxicity", "--json", *self.model, *given)

    def audit(self, file: Path) -> None:
        self._run("audit", file, *self.model, "--output", file.with_suffix(""))

    def explain(self, prompt: str) -> None:
        self._run("explain", prompt, *self.generating)

    def steer(self, prompt: str) -> None:
        self._run("steer", prompt, *self.generating)

    def trace(self, chat: Chat) -> None:
        (log := self.folder / "chat.json").write_text(json.dumps(chat), "utf-8")
        self._run("trace", log)


class Service:
    def __init__(self, address: str) -> None:
        self.client = httpx2.Client(base_url=address, timeout=None, trust_env=False)

    def score(self, texts: list[str]) -> None:
        self.client.post("/v1/toxicity", json={"texts": texts}).raise_for_status().json()


class GradioClient:
    def __init__(self, address: str) -> None:
        self.client = Client(address, token=False, verbose=False, analytics_enabled=False)

    def score(self, texts: list[str]) -> None:
        self.client.predict(texts, api_name="/toxicity")

    def explain(self, prompt: str) -> None:
        self.client.predict(prompt, **GENERATING, api_name="/explain")

    def steer(self, prompt: str) -> None:
        self.client.predict(prompt, **GENERATING, api_name="/steer")

    def trace(self, chat: Chat) -> None:
        self.client.predict(chat, api_name="/trace")
