import re
import shutil
from dataclasses import replace

import pytest
from huggingface_hub import ModelCard
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from conceptx_hub.display import with_interval
from conceptx_hub.errors import ConceptXError
from conceptx_hub.hub.cards import Cards
from conceptx_hub.hub.markdown import table
from conceptx_hub.hub.repos import MODELS, PARTS, Release
from conceptx_hub.modelling.evaluation.record import RECORD_FILE, record_evaluation, recorded_evaluations
from conceptx_hub.source import Source
from conceptx_hub.toxicity.manifest import SMALL, STARTER, Manifest
from scripts.build_cards import FOLDER, kept_card
from tests.hub.card_rules import card_errors, front_matter

CARDS = Cards(Release("someone"))
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
STALE = "Run: python scripts/build_cards.py"


@pytest.fixture
def own_pair(tiny_pair, tmp_path):
    return shutil.copytree(tiny_pair, tmp_path / "pair")


@pytest.mark.parametrize("part", [*MODELS, "small", "multilingual", "genderbias"])
def test_the_kept_cards_are_current(part):
    assert (FOLDER / f"{part}.md").read_text("utf-8") == kept_card(part), STALE


@pytest.mark.parametrize("part", ["sst2", "augmented"])
def test_the_kept_cards_of_public_rows_are_current(part, shared_data):
    card = kept_card(part, str(shared_data / "sst2"), str(shared_data / "civil_comments"))
    assert (FOLDER / f"{part}.md").read_text("utf-8") == card, STALE


@pytest.mark.parametrize("part", MODELS)
def test_a_starter_card_has_valid_metadata_and_links_to_the_others(part):
    card = CARDS.model(part, STARTER)
    assert not card_errors(card, "model")
    recorded = recorded_evaluations(STARTER)["validation"]["all_rows"]["concepts" if part == "concept" else "target"]
    first = next(
        r for r in ModelCard(card).data.eval_results if r.dataset_split == "validation" and r.metric_type == "accuracy"
    )
    assert first.metric_value == recorded["accuracy"]["value"]
    assert with_interval(recorded["accuracy"]) in card
    assert all(f"({CARDS.release.repo(other).address()})" in card for other in PARTS if other != part)
    assert "starter pair" in card
    assert "overlapping windows" in card


@pytest.mark.parametrize("part", MODELS)
def test_an_own_pair_gets_its_own_figures_and_none_of_ours(part, tiny_pair):
    card = CARDS.model(part, tiny_pair)
    assert not card_errors(card, "model")
    assert not re.search("starter|Civil|civil_comments|Surge|/tmp", card)
    assert front_matter(card)["license"] == "unknown"
    own = re.findall(r"\d\.\d+", (tiny_pair / RECORD_FILE).read_text())
    shown = re.findall(r"(\d\.\d{3}) \(\d", card)
    assert shown
    assert set(shown) <= {f"{float(number):.3f}" for number in own}
    assert "The suite has not been run" in card


@pytest.mark.parametrize(
    ("part", "folder", "ending"), [("target", STARTER, ""), ("small", SMALL, "#subdirectory=slim")]
)
def test_a_visitor_is_told_how_to_install_and_is_spared_raw_figures(part, folder, ending):
    card = ModelCard(Cards(Release("someone", code=Source("https://git.example/a/b/"))).model(part, folder)).text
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
    card = CARDS.model("onnx", own_pair)
    assert "| a | 1,234 | n/a |" in card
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
    page = MARKDOWN.render(ModelCard(card).text)
    assert "&lt;b&gt;x&lt;/b&gt; | [y](z)" in page
    assert "<b>" not in page
    assert page.count("<pre>") == 4


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ab_*`[]()<>|&#!~\\:/.$@;-", min_size=1))
def test_a_cell_renders_as_the_text_that_it_holds(value):
    cells = [token.children for token in MARKDOWN.parse(table(["name"], [[value]])) if token.type == "inline"]
    assert [[(child.type, child.content) for child in cell] for cell in cells] == [
        [("text", "name")],
        [("text", value)],
    ]
