import re
import shutil
from dataclasses import replace

import pytest
from huggingface_hub import ModelCard
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from conceptx_hub import ToxicityExplainer
from conceptx_hub.adapting.repair.augment import build_augmented, published_lexicons
from conceptx_hub.errors import ConceptXError
from conceptx_hub.hub.cards import Cards
from conceptx_hub.hub.markdown import table
from conceptx_hub.hub.repos import MODELS, PACKAGED, PARTS, Release
from conceptx_hub.hub.snippets import examples
from conceptx_hub.modelling.evaluation.record import RECORD_FILE, record_evaluation, recorded_evaluations
from conceptx_hub.source import Source
from conceptx_hub.toxicity.manifest import MULTILINGUAL, SMALL, STARTER, Manifest
from scripts.build_cards import kept_files
from tests.conftest import ROOT
from tests.hub.card_rules import card_errors, front_matter

CARDS = Cards(Release("someone"))
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
STALE = "Run: python scripts/build_cards.py"


@pytest.fixture
def own_pair(tiny_pair, tmp_path):
    return shutil.copytree(tiny_pair, tmp_path / "pair")


def words(card):
    return len(card.split())


def assert_current(files):
    for path, content in files.items():
        assert path.read_text("utf-8") == content, STALE


@pytest.fixture
def shipped(request, part):
    """The folder of a part's shipped model, and the model that runs in its repo."""
    fixture = {"onnx": "onnx_explainer", "multilingual": "multilingual", "small": None}.get(part, "explainer")
    return STARTER.with_name(part) if part in PACKAGED else STARTER, fixture and request.getfixturevalue(fixture)


@pytest.mark.parametrize("part", [*MODELS, *PACKAGED])
def test_the_kept_cards_are_current(part, shipped):
    assert_current(kept_files(part, shipped[1]))


@pytest.mark.parametrize("part", ["genderbias", "sst2", "augmented"])
def test_the_kept_cards_of_datasets_are_current(part, request):
    data = None if part == "genderbias" else request.getfixturevalue("shared_data")
    assert_current(kept_files(part, None, *(str(data / name) for name in ("sst2", "civil_comments") if data)))


@pytest.mark.parametrize("part", [*MODELS, *PACKAGED])
def test_a_shipped_models_card_is_short_and_whole(part, shipped):
    cards = Cards(Release("someone", code=Source("https://git.example/a/b")))
    card = cards.model(part, *shipped)
    assert words(card) <= 1200
    assert not card_errors(card, "model")
    metadata, reports = front_matter(card), recorded_evaluations(shipped[0])
    assert all(example["text"] in card and example["output"] for example in metadata["widget"])
    assert {"google/civil_comments", "google-research-datasets/go_emotions"} < set(metadata["datasets"])
    assert metadata["base_model"]
    assert "en" in metadata["language"]
    assert all(f"({cards.release.repo(other).address()})" in card for other in PARTS if other != part)
    credited = [one for one in Manifest.load(shipped[0]).training["data"]["datasets"] if "credit" in one]
    assert all(f"[{one['name']}]({one['url']})" in card for one in credited)
    assert "```bibtex\n@misc{" in card
    assert f"differed on {reports['snippet']['snippet']['differ']}" in card

    figures = re.findall(r"^\| .* \| (\S+\d\S*) \| (\S+) \|$", card, re.MULTILINE)
    recorded = reports["comparison"]["comparison"].values()
    ours, theirs, _ = (one["twins_not_named" if part == "concept" else "caught_code_reviews"] for one in recorded)
    assert len(figures) == 5
    assert figures[-1] == (f"{ours['value']:.1%}", f"**{theirs['value']:.1%}**")  # Detoxify's win is not hidden.


@pytest.mark.parametrize("part", ["onnx", *PACKAGED])
def test_another_cpu_would_round_a_graphs_examples_alike(part, shipped):
    model = shipped[1] or ToxicityExplainer.from_pretrained(shipped[0])
    for result in model.explain(examples(model.scorer.manifest).values()):
        assert round(result.toxicity - 0.015, 1) == round(result.toxicity + 0.015, 1), result


@pytest.mark.parametrize("part", MODELS)
def test_the_longest_card_of_a_pair_is_short_too(part, multilingual):
    assert words(Cards(Release("someone", model="multilingual")).model(part, MULTILINGUAL, multilingual)) <= 1200


def test_one_thing_has_one_figure(explainer):
    results = ModelCard(CARDS.model("target", STARTER, explainer)).data.eval_results
    assert len({(one.dataset_type, one.metric_type) for one in results}) == len(results) > 2
    lines = CARDS.evaluation(STARTER).splitlines()
    assert len([line for line in lines if re.search("F1.*Surge|^### [Ss]urge", line)]) == 1
    assert len([line for line in lines if "harmless swearing" in line and line.startswith("|")]) == 1


def test_a_card_links_only_to_repos_that_are_staged_or_were_found(publish, hub):
    def linked(part):
        card = hub.repos["model", f"tester/conceptx-{part}"].files["README.md"].file.read_text("utf-8")
        return set(re.findall(r"huggingface.co/(?:\w+/)?tester/conceptx-(\w+)", card)) - {part}

    publish("--only", "onnx", "--private")
    publish("--only", "target")
    assert linked("target") == set()
    publish("--only", "concept,genderbias")
    assert linked("concept") == {"target", "genderbias"}


def test_the_augmented_set_lists_its_words_and_how_far_its_source_tells_its_label(shared_data):
    splits = build_augmented(shared_data / "civil_comments")
    rows, page = splits["train"].to_pylist(), MARKDOWN.render(card := CARDS.dataset("augmented", splits))
    assert ", ".join(sorted({word for one in published_lexicons().values() for word in one})) in page
    mined, written = ([row["label"] for row in rows if row["source"].startswith(name)] for name in ("mined", "model"))
    assert 2 * sum(mined) == len(mined) > 1000
    assert f"| model-written | {len(written)} | {sum(written) / len(written):.0%} |" in card


def test_the_sst2_card_gives_the_manuals_accuracy():
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    [accuracy] = re.findall(r"right in \d+ \(95.*?\)", manual.replace("*", ""))
    assert accuracy in (ROOT / "model_cards/sst2.md").read_text("utf-8")


@pytest.mark.parametrize("part", MODELS)
def test_an_own_pair_gets_its_own_figures_and_none_of_ours(part, tiny_pair):
    card = CARDS.model(part, tiny_pair)
    assert not card_errors(card, "model")
    assert words(card) <= 1200
    tables = CARDS.evaluation(tiny_pair)
    assert not re.search("starter|Civil|civil_comments|Surge|Detoxify|/tmp", card + tables)
    assert front_matter(card)["license"] == "unknown"
    own = re.findall(r"\d\.\d+", (tiny_pair / RECORD_FILE).read_text())
    shown = re.findall(r"(\d\.\d{3}) \(\d", card)
    assert shown
    assert set(shown) <= {f"{float(number):.3f}" for number in own}
    assert "The suite has not been run" in tables


@pytest.mark.parametrize(("part", "ending"), [("target", ""), ("onnx", "#subdirectory=slim")])
def test_a_visitor_is_told_how_to_install_and_is_spared_raw_figures(part, ending):
    card = ModelCard(Cards(Release("someone", code=Source("https://git.example/a/b/"))).model(part, SMALL)).text
    assert f'pip install "git+https://git.example/a/b{ending}"' in card
    assert "(https://git.example/a/b/)" in card
    assert not re.search(r"\| \d+\.\d{4}|learning_rate", card)


@pytest.mark.parametrize(
    "url", ["a/b", "javascript:alert(1)", "https://me:key@git.example/a", 'https://git.example/a";ls']
)
def test_a_source_is_a_plain_web_address(url):
    with pytest.raises(ConceptXError, match="https://HOST/OWNER/NAME"):
        Source(url)


def test_an_own_pair_takes_the_licence_that_is_named(tiny_pair):
    card = Cards(Release("someone", license="apache-2.0")).model("target", tiny_pair)
    assert front_matter(card)["license"] == "apache-2.0"
    card = Cards(Release("someone", license="openrail++")).model("target", tiny_pair)
    assert "under the licence `openrail++`" in card and "NOTICE" not in card


def test_a_pair_with_no_record_gets_no_figures(own_pair):
    (own_pair / RECORD_FILE).unlink()
    card = CARDS.model("target", own_pair)
    assert "No evaluation is recorded" in card
    assert "model-index" not in card


def test_reports_are_shown_by_their_shape(own_pair):
    share, unknown = {"value": 0.75, "low": 0.5, "high": 0.9}, dict.fromkeys(["value", "low", "high"])
    record_evaluation(own_pair, "a", {"spans": {"rows": 1234, "top_word_in_span": unknown}})
    record_evaluation(own_pair, "b", {"behaviour": {"plain_insult": {"wanted": "flag", "rows": 8, "right": share}}})
    record_evaluation(own_pair, "c", {"export": {"same_verdict": 0.987, "hardware": "a laptop"}})
    record_evaluation(own_pair, "d", {"all_rows": {"rows": 0, "toxic_rows": 0}, "later_shape": 1})
    card = CARDS.evaluation(own_pair)
    assert re.search(r"### a\n[^#]*\| rows \| 1,234 \|\n\| top word in span \| n/a \|", card)
    assert "| plain insult | flag | 8 | 0.750 (0.500 to 0.900) |" in card
    assert "| Share with the same verdict as fp32 | 0.987 |" in card
    assert "0.987" not in CARDS.model("target", own_pair)


@pytest.mark.parametrize("part", MODELS)
def test_names_from_a_users_files_stay_text(part, own_pair):
    name = "<b>x</b> | [y](z)\n---\n```python\n{{ 1 }}"
    manifest = Manifest.load(own_pair)
    training = manifest.training | {"base": name, "data": {"sources": [name, "mine/train.csv", "owner/rows"]}}
    replace(manifest, concepts=[name, "plain"], training=training).save(own_pair)
    record_evaluation(own_pair, name, recorded_evaluations(own_pair)["validation"])
    card = CARDS.model(part, own_pair, toxic_label=name)
    assert not card_errors(card, "model")
    assert front_matter(card)["datasets"] == ["owner/rows"]
    page = MARKDOWN.render(f"{ModelCard(card).text}\n{CARDS.evaluation(own_pair)}")
    assert "&lt;b&gt;x&lt;/b&gt; | [y](z)" in page
    assert "<b>" not in page
    assert page.count("<pre>") == 7


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ab_*`[]()<>|&#!~\\:/.$@;-", min_size=1))
def test_a_cell_renders_as_the_text_that_it_holds(value):
    cells = [token.children for token in MARKDOWN.parse(table(["name"], [[value]])) if token.type == "inline"]
    assert [[(child.type, child.content) for child in cell] for cell in cells] == [
        [("text", "name")],
        [("text", value)],
    ]
