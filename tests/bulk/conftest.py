import pytest

from conceptx_hub.bulk import plan, workers


@pytest.fixture
def scored_parts(monkeypatch):
    """Stand in for the workers with a loop in this process, with small parts. Returns the parts that it is handed."""
    handed = []

    def map_here(_, task, items, *__, **___):
        for item in reversed(items):
            handed.extend([] if isinstance(item, str) else [(item.file, item.number)])
            yield item, task(item)

    monkeypatch.setattr(workers.Pool, "map", map_here)
    monkeypatch.setattr(workers, "_gpus", list)
    monkeypatch.setattr(plan, "_PART_BYTES", (1000, 1000))
    return handed
