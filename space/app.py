"""The Space's entry point. CONCEPTX_MODEL and CONCEPTX_LLM choose its models, each a Hub id or a folder."""

import os

gpu = None
if os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true"):
    import spaces  # Before anything imports torch.

    gpu = spaces.GPU

from conceptx_hub.app.engine import Engine  # noqa: E402
from conceptx_hub.app.page import build_page, launch  # noqa: E402

engine = Engine.load(os.environ.get("CONCEPTX_MODEL") or None, os.environ.get("CONCEPTX_LLM") or None, gpu=gpu)
demo = build_page(engine)

if __name__ == "__main__":
    launch(demo)
