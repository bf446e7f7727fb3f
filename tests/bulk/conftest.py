from contextlib import nullcontext

import pytest

from conceptx_hub.bulk import cluster, plan


@pytest.fixture
def scored_parts(monkeypatch):
    """Stand in for Ray with a loop in this process, with small parts. Returns the parts that it is handed."""
    handed = []

    def map_here(actor, argument, items, **_):
        one = actor(argument)
        for item in reversed(items):
            handed.extend([(item["file"], item["number"])] if "file" in item else [])
            yield one(item)

    monkeypatch.setattr(cluster, "connected", lambda *_: nullcontext())
    monkeypatch.setattr(cluster, "cluster_resources", lambda: {"CPU": 2})
    monkeypatch.setattr(cluster, "map_on_actors", map_here)
    monkeypatch.setattr(plan, "_PART_BYTES", (1000, 1000))
    return handed
