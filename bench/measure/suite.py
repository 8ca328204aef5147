"""The measurements, in an order that generates each large key once."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from measure.machine import Daemon, Json, json_from, only_free, output_of, serving, uncached_copy

POREP, SNAP, WPOST, WINNING = (f"{kind}-32g" for kind in ("porep", "snap", "wpost", "winning"))
KEY_AND_8_GIB = 52


@dataclass
class Step:
    name: str
    keys: Sequence[str]
    run: Callable[[], Json]


@dataclass
class Suite:
    programs: Path
    keys: Path
    disk: Path
    peers: Path | None
    reference: Path | None
    sustained_count: int
    short_count: int
    generated: dict[str, set[Path]] = field(default_factory=dict)

    def steps(self) -> list[Step]:
        steps = [
            Step("kernels", [], lambda: self.microbenchmarks("gpu_benchmarks")),
            Step("peer_kernels", [], self.peer_kernels),
            Step("host", [], lambda: self.microbenchmarks("benchmarks")),
            Step("cpu", ["porep-2k"], self.cpu),
            Step("porep", [POREP], self.porep),
            Step("porep_4_cores", [POREP], self.porep_on_four_cores),
            Step("peer_partition", [POREP], self.peer_partition),
            Step("winning", [POREP, WINNING], self.winning),
            Step("porep_23", [POREP, WINNING], lambda: self.porep_within(23, KEY_AND_8_GIB)),
            Step("porep_15", [POREP, WINNING], lambda: self.porep_within(15, KEY_AND_8_GIB)),
            Step("porep_9.5", [POREP, WINNING], lambda: self.porep_within(9.5, KEY_AND_8_GIB)),
            Step("porep_15_cached", [POREP, WINNING], lambda: self.porep_within(15, 16)),
            Step("porep_15_uncached", [POREP], self.porep_from_disk),
            Step("mixed_23", [POREP, WPOST, WINNING], self.mixed),
            Step("wpost", [WPOST], lambda: self.singles(WPOST)),
            Step("wpost_9.5", [WPOST], lambda: self.single_within(WPOST, 9.5)),
            Step("snap", [SNAP], lambda: self.singles(SNAP)),
            Step("snap_9.5", [SNAP], lambda: self.single_within(SNAP, 9.5)),
        ]
        return [
            step
            for step in steps
            if (self.peers or "peer" not in step.name) and (self.reference or step.name != "cpu")
        ]

    @property
    def grotto(self) -> Path:
        return self.programs / "grotto"

    def hold_only_keys(self, circuits: Sequence[str]) -> None:
        for circuit in set(self.generated) - set(circuits):
            for path in self.generated.pop(circuit):
                path.unlink()
        for circuit in set(circuits) - set(self.generated):
            before = set(self.keys.iterdir())
            output_of(self.grotto, "params", "generate", circuit, "--params-dir", self.keys)
            self.generated[circuit] = set(self.keys.iterdir()) - before

    def microbenchmarks(self, program: str) -> Json:
        results = {}
        for row in json_from(self.programs / program, "--benchmark_format=json")["benchmarks"]:
            if row.get("error_occurred"):
                raise RuntimeError(f"{row['name']}: {row['error_message']}")
            name = row["name"].split("/iterations")[0].split("/process_time")[0]
            results[name] = {"ms": row["real_time"], "cpu_ms": row["cpu_time"]}
            if "items_per_second" in row:
                results[name]["per_second"] = row["items_per_second"]
        return results

    def peer_kernels(self) -> Json:
        return json_from(f"{self.peers}/time-sppark", *(f"--log-size={n}" for n in range(20, 28)))

    @contextmanager
    def sample(self, circuit: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            output_of(self.grotto, "sample", circuit, "-o", Path(folder, "request.json"))
            yield Path(folder, "request.json")

    def peer_partition(self) -> Json:
        with self.sample(POREP) as request:
            return json_from(f"{self.peers}/time-supraseal", request, "--params-dir", self.keys)

    def cpu(self) -> Json:
        os.environ["FIL_PROOFS_PARAMETER_CACHE"] = str(self.keys)
        with self.sample("porep-2k") as request:
            prove = ["prove", str(request), "-o", f"{request}.proof", "--json"]
            return {
                "grotto": json_from(self.grotto, *prove, "--cpu", "--dev-params"),
                "bellperson": json_from(str(self.reference), *prove),
            }

    def resident(self, circuit: str, cores: int | None = None) -> AbstractContextManager[Daemon]:
        return serving(self.grotto, self.keys, [circuit], cores=cores)

    @contextmanager
    def within(
        self, circuits: Sequence[str], vram: float, host: int, keys: Path | None = None
    ) -> Iterator[Daemon]:
        limits = f'gpus.vram_limit = "{vram}GiB"\nmemory.total_budget = "{host}GiB"\n'
        with only_free(vram), serving(self.grotto, keys or self.keys, circuits, limits) as daemon:
            yield daemon

    def short_batch(self, daemon: Daemon) -> Json:
        return daemon.bench(f"batch -t porep -c {self.short_count} -j {self.short_count}")

    def porep(self) -> Json:
        with self.resident(POREP) as daemon:
            return {
                "ready_seconds": daemon.ready_seconds,
                "single": daemon.bench("single -t porep"),
                "batch": daemon.bench(f"batch -t porep -c {self.sustained_count} -j 15"),
                "stages": daemon.stage_seconds(),
            }

    def porep_on_four_cores(self) -> Json:
        with self.resident(POREP, cores=4) as daemon:
            return {"batch": self.short_batch(daemon)}

    def winning(self) -> Json:
        with self.resident(WINNING) as daemon:
            return {
                "batch": daemon.bench("batch -t winning -c 10"),
                "stages": daemon.stage_seconds(),
            }

    def singles(self, circuit: str) -> Json:
        with self.resident(circuit) as daemon:
            return {
                "ready_seconds": daemon.ready_seconds,
                "single": daemon.bench(f"single -t {circuit.split('-')[0]}"),
                "stages": daemon.stage_seconds(),
            }

    def porep_within(self, vram: float, host: int) -> Json:
        with self.within([WINNING, POREP], vram, host) as daemon:
            report = {
                "ready_seconds": daemon.ready_seconds,
                "batch": self.short_batch(daemon),
                "bus_bytes_per_proof": daemon.bus_bytes() / self.short_count,
                "stages": daemon.stage_seconds(),
            }
            if vram < 10:
                report["mixed"] = daemon.bench(
                    "mixed -c 1 --winning 12 --wpost 0 --interval-ms 700"
                )
            return report

    def porep_from_disk(self) -> Json:
        with uncached_copy(self.keys, self.disk) as keys:
            with self.within([POREP], 15, 16, keys) as daemon:
                return {"single": daemon.bench("single -t porep")}

    def mixed(self) -> Json:
        # This host budget leaves nothing for a copy, so both keys stream from their files.
        with self.within([WINNING, POREP], 23, 10) as daemon:
            return daemon.bench("mixed -c 2 --winning 5 --wpost 1 --interval-ms 3000")

    def single_within(self, circuit: str, vram: float) -> Json:
        with self.within([circuit], vram, KEY_AND_8_GIB) as daemon:
            return {
                "single": daemon.bench(f"single -t {circuit.split('-')[0]}"),
                "stages": daemon.stage_seconds(),
            }
