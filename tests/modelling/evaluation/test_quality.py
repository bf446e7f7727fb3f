import json

from pandas import DataFrame

from conceptx_hub.audit.shipped_sentences import read_sentences
from conceptx_hub.display import with_interval
from tests.commands import run


def test_evaluate_counts_the_verdicts_that_users_get_in_every_language(multilingual, tmp_path):
    harmless = [*read_sentences("harmless_swearing")[:20], "Muchas gracias por la respuesta."]
    toxic = ["You are an idiot.", "Eres un idiota y no sabes nada.", "Te mataré cuando te vea."]
    labels = [0] * len(harmless) + [1] * len(toxic)
    DataFrame({"text": harmless + toxic, "label": labels}).to_csv(tmp_path / "a.csv", index=False)
    results = multilingual.explain(harmless + toxic)
    assert any(result.toxicity >= multilingual.threshold and not result.toxic for result in results)
    report = json.loads(run("evaluate", tmp_path / "a.csv", "--json"))["all_rows"]
    right = sum(result.toxic == label for result, label in zip(results, labels, strict=True))
    assert (report["rows"], report["target"]["accuracy"]["value"]) == (len(labels), round(right / len(labels), 4))


def test_a_terminal_shows_each_concept_beside_its_baseline(tiny_pair, toy_data):
    report = json.loads(run("evaluate", toy_data, "--model", tiny_pair, "--json"))["all_rows"]
    shown = run("evaluate", toy_data, "--model", tiny_pair)
    rows = [line for line in shown.splitlines() if line.startswith("insult")]
    for row, model in zip(rows, ("concepts", "logistic_regression"), strict=True):
        assert with_interval(report[model]["by_concept"]["insult"]["f1"]) in row
    assert with_interval(report["target"]["auc"]) in shown
