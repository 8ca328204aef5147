"""Runs the fuzzers, one on each core. `./dev fuzz` builds them first."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import SEEDS

FLAGS = ["-timeout=60", "-malloc_limit_mb=64", "-len_control=100", "-reload=0", "-print_funcs=0"]

# The short run counts inputs and not seconds, so that a slow machine tries as many.
SHORT_RUNS = {
    "base64": 100_000,
    "c1": 4_000,
    "json_outline": 100_000,
    "key_file": 30_000,
    "lotus_call": 20_000,
    "lotus_text": 10_000,
    "post_request": 10_000,
    "processor_lines": 20_000,
    "snap_request": 5_000,
}


class Finding(Exception):
    """What the fuzzer said as it stopped."""


def run_fuzzer(build: Path, target: str, arguments: list[str], *, watch_returns: bool) -> str:
    result = subprocess.run(
        [
            build / "fuzz/fuzzer",
            target,
            *FLAGS,
            f"-artifact_prefix={build}/fuzz/{target}-",
            *arguments,
        ],
        env={**os.environ, "ASAN_OPTIONS": f"detect_stack_use_after_return={int(watch_returns)}"},
        stderr=subprocess.PIPE,
        errors="replace",
        check=False,
    )
    if result.returncode != 0:
        raise Finding(re.sub(r"(?m)^#\d+\t.*\n", "", result.stderr))
    return result.stderr


def fuzz(build: Path, target: str, seconds: int | None) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        corpus = build / "fuzz/corpus" / target if seconds else Path(scratch)
        corpus.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(SEEDS[target](build)):
            (corpus / f"seed-{index}").write_bytes(seed)
        short = ["-seed=1", f"-runs={SHORT_RUNS[target]}"]
        length = [f"-max_total_time={seconds}"] if seconds else short
        try:
            # Watching for use after return slows every exception, so only the inputs kept get it.
            log = run_fuzzer(build, target, [*length, str(corpus)], watch_returns=False)
            run_fuzzer(build, target, ["-runs=0", str(corpus)], watch_returns=True)
        except Finding as finding:
            print(f"{target}: FAILED\n{finding}", flush=True)
            return False

    inputs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", log)[0]
    print(f"{target}: no fault in {inputs} inputs, which reached {edges} edges", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(SEEDS))
    parser.add_argument("--seconds", type=int, help="for each target [a short, seeded run]")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(SEEDS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    if options.seconds is not None and options.seconds < 1:
        parser.error("--seconds must be at least 1")

    build = Path(os.environ["GROTTO_BUILD"])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = pool.map(lambda name: fuzz(build, name, options.seconds), options.targets or SEEDS)
        return 0 if all(list(passed)) else 1


if __name__ == "__main__":
    sys.exit(main())
