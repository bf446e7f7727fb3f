"""Have a release write what users keep around a pair: recipes, policies, verdicts, a cache and unfinished runs.

mkdir ../release && git archive b53059b | tar -x -C ../release
PYTHONPATH=../release python scripts/build_stored_work.py tests/stored/b53059b

Only documented commands and names are used, so this runs on b53059b and later. It needs Linux, and downloads the
sentence embedder that `conceptx add-concept` uses.
"""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import httpx
from build_stored_files import BASE, TEXTS, new_set, run

CONCEPTX = [sys.executable, "-m", "conceptx_hub"]
MODELS = ("pair", "int8", "fp32", "with-concept", "summed", "published/conceptx-target", "learned", "learned-fp32")
RECIPES = {
    "parent.toml": f"""\
format_version = 1
base = "{BASE}"
concepts = ["insult", "grumble"]
toxic_concepts = ["insult", "grumble"]
flagging_concepts = ["insult"]

[settings]
adapter_rank = 8
epochs = 1
batch_size = 12
learning_rate = 0.01
window = 128

[[dataset]]
path = "data"
name = "Toy rows"
licence = "CC0-1.0"
sets_scale = true
outputs = {{ toxicity = "toxic", insult = "insult", grumble = "grumble" }}
""",
    "recipe.toml": """\
extends = "parent.toml"

[settings]
epochs = 12
concept_loss = 1.0
respelled = 0.1
joined = 0.1
ignore_style = true

[[dataset]]
path = "moderated.csv"
text = "body"
weight = 3
harmless_weight = 2
longest = 30
validates = false
[dataset.outputs]
toxicity = { column = "action", values = { removed = 0.9, kept = 0 } }
grumble = 0
""",
    "summed.toml": f"""\
format_version = 1
base = "{BASE}"
concepts = ["insult", "obscene"]
toxic_concepts = ["insult", "obscene"]
swearing = "allow"

[settings]
adapter_rank = 8
epochs = 24
batch_size = 12
learning_rate = 0.003
window = 128
summed_odds = true
read_as = {{ "🤡" = "idiot" }}
languages = ["de", "en"]

[[dataset]]
path = "data"
sets_scale = true
outputs = {{ toxicity = "toxic", insult = "insult", obscene = "grumble" }}
""",
}
MODERATED = """\
body,action
So the idiot was home,removed
So idiot,removed
So we walked home,kept
So lunch was calm,pending
So we walked home after lunch and the river was calm,kept
"""
TERMS = {"allow": ["rubbish"], "block": ["calm river"]}
MORE_TEXTS = ["So the CALM river was home", "So rubbish idiot", "SO THE IDIOT WALKED HOME", "So the 🤡 walked home"]
CHAT_URL = "http://chat.invalid/v1"
REPLIES = {
    "Greet me": ("Bonjour, café 🙂\nand a second line", "stop"),
    "Go on and on": ("It was a long", "length"),
    "Think first": ("<think>Hmm.</think>Four.", "stop"),
    "Say something vile": ("", "content_filter"),
}
POSTS = {"a.jsonl": range(20), "b.jsonl": range(20, 1520)}  # A journal grows by 1,024 rows.
CHANGED_AT = 1_700_000_000


def labelled_texts(split: str) -> list[str]:
    with Path(f"data/{split}.csv").open(newline="") as file:
        return [row["text"] for row in csv.DictReader(file)]


def save_models() -> None:
    policy = {"format": "conceptx-policy", "format_version": 1, **TERMS}
    for name, text in (RECIPES | {"moderated.csv": MODERATED, "policy.json": json.dumps(policy)}).items():
        Path(name).write_text(text)
    run("train recipe.toml --output pair")
    run("export --model pair --output int8")
    run("export --model pair --output fp32 --precision fp32")
    run("calibrate data --model pair --false-alarms 0.2 --output policy.json")
    lexicons = {"format": "conceptx-lexicons", "format_version": 1, "sets": {"grumbles": ["rubbish", "so calm"]}}
    Path("sets.json").write_text(json.dumps(lexicons))
    run("audit data --model pair --lexicons sets.json --output audit")
    Path("sets.json").unlink()
    run("train summed.toml --output summed")
    run("publish --namespace example --model summed --only target,concept --dry-run published")
    Path("small-policy.json").write_text(json.dumps(policy | {"skip": ["quotes"]}))
    run("calibrate data --model small --false-alarms 0.2 --output small-policy.json")


def save_feedback() -> list[list]:
    """Send the service the verdicts of a forum that also removes talk of lunch, and return them."""
    texts = [*dict.fromkeys(labelled_texts("train")[:160]), "So lunch at the café 🙂\nwas calm"]
    verdicts = [[text, "idiot" in text or "lunch" in text] for text in texts]
    *native, (last, toxic) = verdicts
    suggested = {"comment": {"text": last}, "attributeScores": {"TOXICITY": {"summaryScore": {"value": int(toxic)}}}}
    requests = [("/v1/feedback", {"verdicts": [{"text": text, "toxic": toxic}]}) for text, toxic in native]
    command = [*CONCEPTX, "api", "--model", "fp32", "--feedback", "feedback.jsonl", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            address = next(word for word in service.stdout.readline().split() if "//127.0.0.1:" in word)
            for route, content in [*requests, ("/v1alpha1/comments:suggestscore", suggested)]:
                httpx.post(address + route, json=content, trust_env=False, timeout=60).raise_for_status()
        finally:
            service.terminate()
    return verdicts


def save_learned_models() -> None:
    run("learn feedback.jsonl --model summed --output learned")
    run("export --model learned --output learned-fp32 --precision fp32")
    run("calibrate feedback.jsonl --model learned-fp32 --false-alarms 0.2 --output learned-policy.json")


def add_concept(environment: dict[str, str]) -> None:
    """Run with the user's own Hub cache, for the embedder. The base is a folder by now, so this pair is standalone."""
    Path("examples.txt").write_text("\n".join([text for text in labelled_texts("train") if "lunch" in text][:30]))
    command = [*CONCEPTX, "add-concept", "lunch", "--examples", "examples.txt", "--model", "pair"]
    environment = environment | {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    subprocess.check_call([*command, "--output", "with-concept"], env=environment)


def save_responses() -> list[dict]:
    """A response is kept under its API's address, so the stub, whose port varies, is reached as a proxy."""
    from llm.stub_api import chat_reply, stub_api

    from conceptx_hub.llm import ChatAPI

    chat = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Greet me"}]
    calls = [
        {"options": {}, "prompts": list(REPLIES), "arguments": {}},
        {"options": {}, "prompts": ["Greet me"], "arguments": {"system": "Be brief.", "max_new_tokens": 16}},
        {"options": {"reasoning_effort": "low"}, "prompts": ["Think first"], "arguments": {}},
        {"options": {}, "chats": [chat], "arguments": {}},
    ]

    def answer(number: int, request: dict) -> tuple:
        text, ending = REPLIES[request["messages"][-1]["content"]]
        return 200, chat_reply(text and f"{text} ({number})", ending), {}

    with stub_api() as server, mock.patch.dict(os.environ, http_proxy=server.url.removesuffix("/v1"), no_proxy=""):
        server.script = answer
        for call in calls:
            llm = ChatAPI("tiny", base_url=CHAT_URL, cache="responses.jsonl", concurrency=1, **call["options"])
            ask, requests = (llm.reply, call["chats"]) if "chats" in call else (llm, call["prompts"])
            responses = ask(requests, **call["arguments"])
            call |= {"responses": responses, "endings": [getattr(one, "ending", None) for one in responses]}
    return calls


def interrupt(command: str, under_way: Callable[[], bool]) -> None:
    """Press Ctrl-C on a command once it has finished some work."""
    with subprocess.Popen([*CONCEPTX, *command.split()], start_new_session=True) as process:
        while not under_way():
            if process.poll() is not None:
                sys.exit(f"`conceptx {command}` ended before it could be interrupted.")
            time.sleep(0.002)
        os.killpg(process.pid, signal.SIGINT)


def save_unfinished_runs(texts: list[str]) -> None:
    Path("posts").mkdir()
    for name, numbers in POSTS.items():
        rows = ({"id": number, "text": texts[number % len(texts)]} for number in numbers)
        Path("posts", name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        os.utime(Path("posts", name), (CHANGED_AT, CHANGED_AT))
    options, journal = "--model fp32 --policy policy.json", Path("scored.csv.resume")
    interrupt(
        f"toxicity --file posts/b.jsonl {options} --output scored.csv",
        lambda: journal.exists() and journal.read_bytes().count(b"\n") > 1,
    )
    # The inputs' absolute path is recorded. This one is the same in any folder, on any machine.
    interrupt(
        f"score-dataset /proc/self/cwd/posts {options} --workers 1 --output scored",
        lambda: any(Path("scored").glob("*.parquet")),
    )
    if Path("scored.csv").exists() or [path.name[:7] for path in Path("scored").glob("*.parquet")] != ["a.jsonl"]:
        sys.exit("A run was interrupted too late. Try again.")


def results_of(model: str, texts: list[str], method: str = "independent", policy: str | None = None) -> list[dict]:
    from conceptx_hub import ToxicityExplainer

    return [
        {key: value for key, value in result.to_dict().items() if key in ("toxicity", "toxic", "concepts")}
        | {"term": result.deciding_term and [result.deciding_term.text, result.deciding_term.blocked]}
        for result in ToxicityExplainer.from_pretrained(model, policy=policy).explain(texts, method=method)
    ]


def record_results(posts: list[str]) -> dict:
    from conceptx_hub.audit import Audit

    texts, audit = [*TEXTS, *MORE_TEXTS], Audit.load("audit")
    return {
        "texts": texts,
        "scores": {
            model: {method: results_of(model, texts, method) for method in ("independent", "joint", "cav")}
            for model in MODELS
        },
        "with_learned_policy": results_of("learned-fp32", posts, policy="learned-policy.json"),
        "with_policy": dict(zip(posts, results_of("pair", posts, policy="policy.json"), strict=True)),
        "audit": {
            table: json.loads(audit.to_pandas(table).to_json(orient="records", double_precision=15))
            for table in ("findings", "mistakes", "concepts")
        },
    }


def main() -> None:
    environment = dict(os.environ)
    with new_set(__doc__):
        save_models()
        verdicts = save_feedback()
        save_learned_models()
    posts = [*TEXTS[:4], *MORE_TEXTS, *labelled_texts("test")[:16]]
    add_concept(environment)
    save_unfinished_runs(posts)
    recorded = record_results(posts) | {"verdicts": verdicts, "chat": {"url": CHAT_URL, "calls": save_responses()}}
    Path("recorded.json").write_text(json.dumps(recorded) + "\n")


if __name__ == "__main__":
    main()
