"""Put public models on the stand-in, for a process that can reach nothing else."""

from pathlib import Path

from huggingface_hub import hf_hub_download

_TOKENIZER = ["tokenizer.json", "tokenizer_config.json"]
_FILES = {
    "FacebookAI/roberta-base": _TOKENIZER,
    "HuggingFaceTB/SmolLM2-135M-Instruct": [*_TOKENIZER, "generation_config.json"],
    "sentence-transformers/all-MiniLM-L6-v2": [
        *_TOKENIZER,
        *("modules.json", "sentence_bert_config.json", "1_Pooling/config.json"),
    ],
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": _TOKENIZER,
}
BASE, LLM, EMBEDDER, ENTAILMENT = _FILES


def mirror_model(stand_in, name):
    paths = [hf_hub_download(name, file) for file in ("config.json", "model.safetensors", *_FILES[name])]
    snapshot = Path(paths[0]).parent
    stand_in.mirror("model", name, snapshot)
    repo = stand_in.repos["model", name]
    repo.commits[snapshot.name] = repo.files  # A pair pins its base's real commit.
