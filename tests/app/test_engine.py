from unittest.mock import Mock

import numpy as np

from conceptx_hub.app.engine import Engine
from conceptx_hub.audit.provenance import Request
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.sources import frame_table


def test_an_audits_learn_command_gives_the_default_model_a_name_that_loads(explainer):
    texts, labels = ["You idiot."] * 11 + ["Hello."] * 39, np.array([1.0] * 10 + [0] * 40)
    engine = Engine(explainer, Mock(**{"llm.name": "unused"}))
    audit = engine.audit(Corpus(texts, labels), frame_table(texts), Request(train="a.csv"), []).result()
    assert audit.learn_command == "conceptx learn a.csv --model starter --output audit-learned"
    assert "Of the starter pair, on" in audit.to_html()
