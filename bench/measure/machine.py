"""The programs being measured, and the conditions that they run under."""

import ctypes
import hashlib
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

GIB = 1 << 30
Json = dict[str, Any]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def json_from(*command: str | Path) -> Json:
    report: Json = json.loads(output_of(*command))
    return report


def digest_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def kill_at(command: Sequence[str], text: str) -> float:
    """Kills the command once it writes this text to standard error. Returns how long it ran."""
    start = time.monotonic()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        has_written = any(text in line for line in process.stderr or [])
        process.kill()
    if not has_written:
        raise RuntimeError(f"{' '.join(command)} ended before it wrote {text!r}")
    return time.monotonic() - start


@dataclass
class Daemon:
    grotto: Path
    address: str
    pid: int = 0
    ready_seconds: float = 0

    def ask(self, *arguments: str) -> str:
        return output_of(self.grotto, "bench", "--addr", self.address, *arguments)

    def bench(self, arguments: str) -> Json:
        report: Json = json.loads(self.ask(*arguments.split(), "--json"))
        return report

    def bus_bytes(self) -> float:
        counts = re.findall(r"^grotto_device_bus_bytes_total\S* (\S+)", self.ask("metrics"), re.M)
        return sum(map(float, counts))

    def bytes_read(self) -> int:
        """From files, cached or not, since the daemon started."""
        return int(Path(f"/proc/{self.pid}/io").read_text().split()[1])

    def stage_seconds(self) -> Json:
        """The mean time of each stage so far, by kind of proof."""
        series = r'^grotto_stage_seconds_(sum|count){proof_kind="(\w+)",stage="([\w-]+)"} (\S+)'
        found = {
            match[:3]: float(match[3]) for match in re.findall(series, self.ask("metrics"), re.M)
        }
        means: Json = {}
        for (part, kind, stage), value in found.items():
            if part == "sum":
                means.setdefault(kind, {})[stage] = value / found["count", kind, stage]
        return means


@contextmanager
def serving(
    grotto: Path, keys: Path, preload: Sequence[str], settings: str = "", cores: int | None = None
) -> Iterator[Daemon]:
    """A daemon on the first GPU, with its keys loaded. `settings` is more of its configuration."""
    with tempfile.TemporaryDirectory() as folder:
        config, socket = Path(folder, "grotto.toml"), Path(folder, "socket")
        config.write_text(f'gpus.devices = [0]\nlogging.level = "warn"\n{settings}')
        daemon = Daemon(grotto, f"unix://{socket}")
        pinned = ["taskset", "-c", f"0-{cores - 1}"] if cores else []
        flags = ["-c", str(config), "-l", daemon.address, "--params-dir", str(keys), "--dev-params"]

        start = time.monotonic()
        with subprocess.Popen([*pinned, str(grotto), "serve", *flags]) as process:
            try:
                daemon.pid = process.pid
                while not socket.exists() and process.poll() is None:
                    time.sleep(0.02)
                for circuit in preload:
                    daemon.ask("preload", "-c", circuit)
                daemon.ready_seconds = time.monotonic() - start
                yield daemon
            finally:
                process.terminate()


@contextmanager
def only_free(gibibytes: float) -> Iterator[None]:
    """Holds all but this much of the first GPU's memory, so that an overrun really fails."""
    cuda = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: Any) -> None:
        if status := getattr(cuda, name)(*arguments):
            raise RuntimeError(f"{name} failed with CUDA error {status}")

    context, held = ctypes.c_void_p(), ctypes.c_uint64()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    try:
        call("cuCtxSetCurrent", context)
        call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
        size = ctypes.c_size_t(free.value - int(gibibytes * GIB))
        call("cuMemAlloc_v2", ctypes.byref(held), size)
        yield
    finally:
        call("cuDevicePrimaryCtxRelease_v2", 0)
