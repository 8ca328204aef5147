"""Runs the real binaries: Grotto's, and the reference program over upstream's crates."""

import os
import subprocess
from pathlib import Path

import pytest
from gateway import Gateway

BUILD = Path(os.environ["GROTTO_BUILD"])


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs only under ./dev test --full")


class Program:
    def __init__(self, path, keys, flags=()):
        self.path, self.keys, self.flags = path, keys, flags

    def with_keys(self, keys):
        return Program(self.path, keys, self.flags)

    def run(self, *arguments):
        reads_keys = arguments[0] in ("prove", "verify", "params")
        return subprocess.run(
            [self.path, *map(str, arguments), *(self.flags if reads_keys else ())],
            env={**os.environ, "FIL_PROOFS_PARAMETER_CACHE": str(self.keys)},
            capture_output=True,
            text=True,
            check=False,
        )

    def __call__(self, *arguments):
        """Returns its output, which it must give without failing."""
        result = self.run(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refusal(self, *arguments):
        """Returns its message, which it must give by failing cleanly."""
        result = self.run(*arguments)
        assert result.returncode == 1, result.stdout + result.stderr
        return result.stderr


@pytest.fixture(scope="session")
def grotto():
    return Program(BUILD / "bin/grotto", BUILD / "test-keys/ours", ["--dev-params"])


@pytest.fixture(scope="session")
def upstream(grotto):
    return Program(BUILD / "reference/release/grotto-reference", grotto.keys)


@pytest.fixture(scope="session")
def upstreams_keys(upstream):
    """upstreams_keys("porep-2k") is a folder with the key that bellperson generated for it."""
    folder = upstream.keys.with_name(
        "upstream"
    )  # Kept between runs: PoRep's takes 25 core-minutes.

    def generate(circuit):
        folder.mkdir(exist_ok=True)
        upstream.with_keys(folder)("params", circuit)
        return folder

    return generate


@pytest.fixture(scope="session")
def write_witness(grotto):
    return Program(BUILD / "bin/write_witness", grotto.keys)


@pytest.fixture(scope="session")
def real(upstream, tmp_path_factory):
    """real("seal", 5) is the request of a sector that upstream really sealed with proof type 5."""
    folder = tmp_path_factory.mktemp("real")

    def request(kind, number, partition=0):
        stem = folder / f"{kind}-{number}"
        is_post = kind in ("window", "winning")
        path = Path(f"{stem}-{partition}.json")
        if not path.exists():
            command = ["post", kind] if is_post else [kind]
            sectors = ["--sectors", 3] if kind == "window" else []
            upstream(
                *command, *sectors, "--registered-proof", number, "-o", stem if is_post else path
            )
        return path

    return request


@pytest.fixture
def gateway(grotto, tmp_path_factory, monkeypatch):
    """Serves the wpost-2k development key, and is what IPFS_GATEWAY names."""
    files = [next(grotto.keys.glob(f"*-0170db1f*.{ending}")) for ending in ("vk", "params")]
    with Gateway(files, tmp_path_factory.mktemp("gateway") / "parameters.json") as server:
        monkeypatch.setenv("IPFS_GATEWAY", server.url)
        monkeypatch.setenv("no_proxy", "*")
        yield server


@pytest.fixture
def sample(grotto, tmp_path):
    def make(circuit, *flags):
        path = tmp_path / ("_".join(map(str, [circuit, *flags])) + ".json")
        grotto("sample", circuit, "-o", path, *flags)
        return path

    return make


@pytest.fixture(scope="session")
def public_data():
    folder = Path(os.environ.get("GROTTO_TEST_DATA", "/nonexistent"))
    if not folder.is_dir():
        pytest.skip("GROTTO_TEST_DATA names no folder of public test files")
    return folder
