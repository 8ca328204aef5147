"""Reading a WindowPoSt's vanilla proofs from sector files, beside upstream's reading of them."""

import json
import tempfile
from pathlib import Path

from measure.machine import Json, json_from

FULL_PARTITION = 2349
WINDOW_TYPES = {"8m": 11, "32g": 13}


def time_vanilla_proofs(grotto: Path, reference: Path, memory_dir: Path) -> Json:
    report = {}
    for size, number in WINDOW_TYPES.items():
        with tempfile.TemporaryDirectory(dir=memory_dir) as folder:
            store, task = Path(folder, "store"), Path(folder, "task.json")
            sealed = json_from(reference, "store", "window", store, f"--registered-proof={number}")
            task.write_text(json.dumps({**sealed, "replicas": fill(store, sealed["replicas"][0])}))
            ours = json_from(grotto, "sectors", "check", store, "--json")
            theirs = json_from(reference, "vanilla", task, "-o", Path(folder, "request"))
        report[size] = {
            "sectors": ours["sectors"],
            "seconds": ours["seconds"],
            "upstream_seconds": theirs["seconds"],
        }
    return report


def fill(store: Path, original: Json) -> list[Json]:
    """Makes up a partition with links to one sector, whose leaves differ for each number."""
    replicas = [original]
    for number in range(original["sector_id"] + 1, original["sector_id"] + FULL_PARTITION):
        replicas.append({**original, "sector_id": number})
        for folder, key in (("sealed", "sealed_file"), ("cache", "cache_dir")):
            (store / folder / f"s-t01000-{number}").symlink_to(original[key])
    return replicas
