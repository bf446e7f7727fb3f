from unittest.mock import Mock

import numpy as np

from conceptx_hub.app.engine import Engine
from conceptx_hub.audit.provenance import Request
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.sources import frame_table


def test_an_audits_learn_command_names_the_model(explainer):
    texts, labels = ["You idiot."] * 11 + ["Hello."] * 39, np.array([1.0] * 10 + [0] * 40)
    engine = Engine(explainer, Mock(**{"llm.name": "unused"}))
    audit = engine.audit(Corpus(texts, labels), frame_table(texts), Request(train="a.csv"), []).result()
    assert audit.learn_command == "conceptx learn a.csv --model starter --output audit-learned"
    assert "Of starter, on" in audit.to_html()


def test_only_a_plainly_english_comment_is_the_starters_and_a_file_is_one_models(explainer, multilingual):
    engine = Engine(multilingual, Mock(**{"llm.name": "unused"}), english=explainer)
    texts = [
        "Only an idiot would believe that.",
        "Te mataré cuando te vea",
        "Thanks for your help.\nPero eres un idiota total.",
    ]

    def readers(**options):
        return [engine.reader_of(result).name for result in engine.score(texts, **options).result()]

    assert readers() == ["starter", "multilingual", "multilingual"]
    assert readers(brief=True) == readers(of_a_file=True) == ["multilingual"] * 3
    texts = [texts[0].ljust(2500)] * 2
    assert set(readers()) == {"starter"}
    texts.append("Hi")
    assert set(readers()) == {"multilingual"}
