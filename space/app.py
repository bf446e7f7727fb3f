"""The Space's entry point. CONCEPTX_MODEL, CONCEPTX_MULTILINGUAL and CONCEPTX_LLM are Hub ids or folders."""

import os

gpu = None
if os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true"):
    import spaces  # Before anything imports torch.

    gpu = spaces.GPU

from conceptx_hub.app.engine import Engine  # noqa: E402
from conceptx_hub.app.page import build_page, launch  # noqa: E402

model, multilingual, llm = (os.environ.get(f"CONCEPTX_{name}") or None for name in ("MODEL", "MULTILINGUAL", "LLM"))
engine = Engine.load(model, llm, gpu=gpu, multilingual=multilingual)
demo = build_page(engine)

if __name__ == "__main__":
    launch(demo)
