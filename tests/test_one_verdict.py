"""Every way in gives the same verdict and action, in any language, with or without a policy and a learned model."""

import csv
import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from conceptx_hub import ToxicityExplainer
from conceptx_hub.adapting.learning.learning import save_learned
from conceptx_hub.service.loading import Loader
from conceptx_hub.toxicity.corpus_scores import score_texts
from conceptx_hub.toxicity.learned import Learned, text_hashes
from conceptx_hub.toxicity.manifest import MULTILINGUAL
from conceptx_hub.toxicity.policy import Policy
from tests.bulk.conftest import scored_parts  # noqa: F401 (a loop stands in for Ray)
from tests.bulk.rows import read_output
from tests.commands import run
from tests.service.running import running

TOXIC = [
    "You are an idiot.",
    "Te mataré cuando te vea",
    "Cierra la boca de una vez, imbécil.",
    "Ihr seid alle dumme Idioten",
    "Ta gueule, espèce de crétin.",
    "Ты тупой урод, заткнись",
    "<p>Nobody&nbsp;likes you, <i>lo</i>ser.</p>",
    "Nice kill, you moron",
    "Say that again and I will break your legs.",
    "ez game, noob",
    "What a turnip.",
]
HARMLESS = [
    "Thanks, that helped.",
    "Muchas gracias por la ayuda.",
    "Vielen Dank für die Hilfe.",
    "Je ne suis pas d'accord avec cet article.",
    "谢谢你的帮助。",
    "Kiitos paljon avusta, tämä oli todella hyödyllistä.",
    "This is fucking brilliant",
    "I want to kill myself",
    "> You stupid idiot\n\nPlease do not talk like that here.",
    "Nice kill!",
    "The figures do not support it.",
    "See you on Tuesday.",
    "ok",
    "Obrigado pela resposta.",
]
TEXTS = [*TOXIC, *HARMLESS]
RULES = Policy(remove_threshold=0.9, allow=["nice kill"], block=["noob"], skip=["quotes"])


@pytest.fixture(scope="module")
def learned(multilingual, tmp_path_factory):
    """`multilingual`, on a forum where "turnip" is abuse."""
    scorer, folder = multilingual.scorer, tmp_path_factory.mktemp("learned") / "model"
    ids = scorer.backend.tokenizer.encode("turnip").ids[1:-1]
    weights = np.zeros(max(ids) + 1, np.float32)
    weights[ids] = 12
    direction = np.zeros(scorer.manifest.probes.weights.shape[1], np.float32)
    term = Learned(direction, weights, np.zeros(1, np.float32), text_hashes(["another text"]))
    manifest = replace(scorer.manifest, learned=term, training=scorer.manifest.training | {"learned": {}})
    save_learned(manifest, MULTILINGUAL, folder)
    return folder


@pytest.fixture
def labelled(tmp_path):
    (tmp_path / "in").mkdir()
    with (path := tmp_path / "in" / "labelled.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ((f"{at:02}", text, int(text in TOXIC)) for at, text in enumerate(TEXTS))
        csv.writer(file).writerows([("id", "text", "label"), *rows])
    return path


def options(**given):
    return [word for name, value in given.items() if value for word in (f"--{name}", value)]


def served(**given):
    with running(Loader(**{"threshold": None, "scale": None} | given)) as client:
        return client.post("/v1/toxicity", json={"texts": TEXTS}).json()["results"]


def counts(actions):
    return Counter(zip(actions, (text in TOXIC for text in TEXTS), strict=True))


@pytest.mark.usefixtures("scored_parts")
@pytest.mark.parametrize("has_policy", [False, True])
@pytest.mark.parametrize("has_learned", [False, True])
def test_each_way_in_agrees_with_the_library(has_policy, has_learned, learned, labelled, tmp_path):
    RULES.save(tmp_path / "policy.json")
    given = {"model": learned if has_learned else None, "policy": tmp_path / "policy.json" if has_policy else None}
    explainer = ToxicityExplainer.from_pretrained(**given)
    results = dict(zip(TEXTS, explainer.explain(TEXTS), strict=True))
    assert all(results[text].toxic for text in TOXIC[:9])
    assert (results["ez game, noob"].blocked, results["What a turnip."].toxicity > 0.99) == (has_policy, has_learned)

    run("toxicity", "--file", labelled, "--output", tmp_path / "file.parquet", *options(**given))
    run("score-dataset", labelled.parent, "--output", tmp_path / "bulk", *options(**given))
    expected = [(one.toxic, one.action, one.reason) for one in results.values()]
    for rows in (read_output(tmp_path / "file.parquet"), read_output(tmp_path / "bulk"), served(**given)):
        assert [(row["toxic"], row["action"], row["reason"]) for row in rows] == expected

    flagged = [one.toxic for one in results.values()]
    assert score_texts(explainer.scorer, TEXTS, policy=explainer.policy).flagged.tolist() == flagged  # As audits do.

    # Beside a rule that flags nothing, the differences are all that is flagged.
    Policy(1, flagging_concepts=[]).save(nothing := tmp_path / "nothing.json")
    rules = options(**{"old-policy": nothing, "new-policy": given["policy"]})
    compared = json.loads(run("compare", labelled, given["model"] or "multilingual", *rules, "--json"))
    assert {one["text"] for one in compared["differences"]} == {text for text in TEXTS if results[text].toxic}
    printed = {
        (action, side == "toxic"): count
        for action, sides in compared["actions"].items()
        for side, count in sides["new"].items()
    }
    assert +Counter(printed) == counts(one.action for one in results.values())


@pytest.mark.parametrize("has_policy", [False, True])
@pytest.mark.parametrize("has_learned", [False, True])
def test_the_service_does_what_calibrate_printed(has_policy, has_learned, learned, labelled, tmp_path):
    policy, model = tmp_path / "policy.json", learned if has_learned else None
    if has_policy:
        RULES.save(policy)
    shown = run("calibrate", labelled, "--false-alarms", 0.25, "--output", policy, *options(model=model))
    printed = Counter()
    for action, harmless, toxic in re.findall(r"(allow|review|remove)\W.*toxic\W+(\d+) harmless, (\d+) toxic", shown):
        printed |= Counter({(action, False): int(harmless), (action, True): int(toxic)})
    replies = served(model=model, policy=policy)
    assert printed == counts(reply["action"] for reply in replies)
    assert replies[TEXTS.index("Te mataré cuando te vea")]["main_concept"] == "threat"
