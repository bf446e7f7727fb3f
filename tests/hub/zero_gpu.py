"""Run a Space's `app.py` on ZeroGPU's own code, with no GPU. Each booking adds a line to a file.

Usage: python zero_gpu.py BOOKINGS

`spaces` makes torch pretend to have CUDA in the thread that imports it, and fails any other that reaches for CUDA.
Here its forked workers go on pretending, so a model that is on the wrong device fails there too.
"""

import os
import runpy
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import torch

os.environ |= {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": "unused"}
if not torch.version.cuda:  # What `spaces` expects of torch's build.
    torch.version.cuda, torch._C._cuda_init, torch.cuda._is_in_bad_fork = "12.8", None, bool

from spaces import zero
from spaces.zero import wrappers


def schedule(duration, **_):
    with Path(sys.argv[1]).open("a") as bookings:
        print(duration.total_seconds(), file=bookings)
    return SimpleNamespace(allowToken="", nvidiaIndex=0, nvidiaUUID="", idle=False)


def pretend_in_every_thread(_):
    run, make = threading.Thread.run, torch.tensor

    def tensor(data, **options):
        """CUDA lets a lone number on the CPU mix with its tensors, and the pretence does not."""
        return make(data, **({"device": "cuda"} if isinstance(data, int | float) else {}) | options)

    threading.Thread.run = lambda thread: zero.torch.enter_mode() or run(thread)
    torch.tensor = tensor


zero.client = wrappers.client = Mock(schedule=schedule, get_duration_seconds=lambda *_: 600)
zero.torch.pack = lambda: 0
zero.torch.unpatch = zero.torch.move = lambda **_: None
zero.torch.init = pretend_in_every_thread
sys.path[0] = str(Path.cwd())
runpy.run_path("app.py", run_name="__main__")
