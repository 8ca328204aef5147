"""Runs the benchmarks on the first GPU, and writes their results as JSON."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure.machine import Json, output_of
from measure.suite import Suite


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev measure", description=__doc__)
    add = parser.add_argument
    add("-o", "--output", type=Path, default="build/measurements.json")
    add("--only", default="", metavar="REGEX", help="run only the steps whose names match")
    add("--programs", type=Path, default="build/bin", help="where grotto and its benchmarks are")
    add("--peers", type=Path, help="where the programs of bench/peers are, to run them too")
    add("--reference", type=Path, help="grotto-reference, to compare the CPU with upstream")
    add("--memory-dir", type=Path, default="/dev/shm", help="for up to 101 GiB of keys")
    add("--disk-dir", type=Path, default="/var/tmp", help="for the key that is read from disk")
    add("--commit", help="what the programs were built from [ask git]")
    add("--count", type=int, default=20, help="proofs in the sustained run")
    add("--short-count", type=int, default=4, help="proofs in each of the other batches")
    return parser.parse_args()


def describe_machine() -> Json:
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    card, driver = output_of(*query).strip().split(", ")
    return {"card": card, "driver": driver, "threads": len(os.sched_getaffinity(0))}


def main() -> int:
    args = parse_arguments()
    commit = args.commit or output_of("git", "describe", "--always", "--dirty").strip()
    results: Json = {**describe_machine(), "commit": commit}
    failed = []
    with tempfile.TemporaryDirectory(dir=args.memory_dir) as folder:
        suite = Suite(
            args.programs,
            Path(folder),
            args.disk_dir,
            args.peers,
            args.reference,
            args.count,
            args.short_count,
        )
        for step in suite.steps():
            if not re.search(args.only, step.name):
                continue
            start = time.monotonic()
            try:
                suite.hold_only_keys(step.keys, step.uses_derived_keys)
                results[step.name] = step.run()
            except (subprocess.CalledProcessError, RuntimeError, OSError) as error:
                failed.append(step.name)
                results[step.name] = {"error": str(error)}
            args.output.write_text(json.dumps(results, indent=1) + "\n")
            # With these, the proofs among the results can be verified elsewhere.
            for key in Path(folder).glob("*.vk"):
                (args.output.parent / key.name).write_bytes(key.read_bytes())
            outcome = "FAILED" if step.name in failed else "done"
            print(f"{step.name}: {outcome} in {time.monotonic() - start:.0f} s", flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
