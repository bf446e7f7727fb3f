"""Find the pair for a name that may be a plain classifier's. Only that case imports torch."""

from collections.abc import Callable, Sequence
from pathlib import Path

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.errors import ConceptXError
from conceptx_hub.installation import require
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest, NotAPairError


def pair_for(
    model: str | Path | None,
    texts: Callable[[], Sequence[str]],
    toxic_label: str | None,
    *,
    labelled: Corpus | None = None,
    progress: bool = True,
) -> Path:
    """Return a pair's or an export's folder. A plain classifier gets concepts first, fitted on `texts()`.

    `labelled` holds any concept labels that people gave to those texts.
    """
    try:
        folder = locate(model)
        Manifest.load(folder)
    except NotAPairError:
        if Path(str(model)).is_dir() and not Path(str(model), "config.json").is_file():
            raise ConceptXError(f"'{model}' holds neither a ConceptX model nor a transformers classifier.") from None
        require("torch", "transformers")
        from conceptx_hub.modelling.fitting.classifier import fitted_pair

        return fitted_pair(str(model), texts(), toxic_label, labelled=labelled, progress=progress)
    if toxic_label:
        raise ConceptXError("--toxic-label names a class of a plain classifier, and this model is a ConceptX pair.")
    return folder
