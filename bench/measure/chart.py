"""Draws docs/performance.png from the JSON that `./dev measure` wrote. It needs matplotlib."""

import json
import sys
from pathlib import Path
from typing import Any

from matplotlib import pyplot

from measure.machine import Json

STAGES = ("quotient", "msm-h", "msm-l", "msm-a", "msm-b")
PARTITIONS = 10


def draw_kernels(axes: Any, results: Json) -> None:
    ours, theirs = results["kernels"], results["peer_kernels"]
    sizes = sorted(map(int, theirs["ntt_ms"]))
    msm = [theirs["msm_g1_ms"][str(n)] / ours[f"msm_g1/{n}"]["ms"] for n in sizes]
    ntt = [2 * theirs["ntt_ms"][str(n)] / ours[f"ntt_pair/{n}"]["ms"] for n in sizes]
    axes.plot(sizes, msm, "o-", label="G1 MSM")
    axes.plot(sizes, ntt, "s-", label="NTT")
    axes.axhline(1, color="grey", linewidth=0.8)
    axes.set(title="Speed, as a multiple of sppark's", xlabel="log₂ of the size", ylim=(0, 3.4))
    axes.legend(frameon=False, ncols=2)


def draw_proofs(axes: Any, results: Json) -> None:
    runs = {
        "Plain key": results["porep"],
        "Derived key, with data": results["derived_porep"]["with_data"],
        "Derived key, empty": results["derived_porep"]["empty"],
    }
    for size in (23, 15, 9.5):
        if run := results.get(f"derived_porep_{size}"):
            runs[f"The same in {size} GiB"] = run
    done = [0.0] * len(runs)
    for stage in STAGES:
        # The witness sums of all a proof's partitions are made in one batch.
        seconds = [
            run["stages"]["porep_c2"][stage] * (PARTITIONS if stage in STAGES[:2] else 1)
            for run in runs.values()
        ]
        axes.barh(list(runs), seconds, left=done, label=stage)
        done = [before + part for before, part in zip(done, seconds, strict=True)]
    axes.invert_yaxis()
    axes.set(title="GPU time for a 32 GiB PoRep", xlabel="seconds", xlim=(0, 8.5))
    axes.legend(frameon=False, loc="lower right")


def main(results_path: str, picture_path: str) -> None:
    results = json.loads(Path(results_path).read_text())
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 3.2), layout="constrained")
    draw_kernels(left, results)
    draw_proofs(right, results)
    figure.suptitle(results["card"], fontsize=10)
    figure.savefig(picture_path, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
