"""The measurements, in an order that generates each large key once."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from measure.disk import page_cache_bytes, uncached_copy
from measure.machine import (
    Daemon,
    Json,
    digest_of,
    json_from,
    kill_at,
    only_free,
    output_of,
    serving,
)
from measure.vanilla import time_vanilla_proofs

POREP, SNAP, WPOST, WINNING = (f"{kind}-32g" for kind in ("porep", "snap", "wpost", "winning"))
KEY_AND_8_GIB = 52
SMALL_HOST = 16
SMALL_CARDS = (23, 15, 9.5)
SMALL_POREP = "porep-512m"
TAKING_TURNS = [SMALL_POREP, "snap-512m"]  # The 32 GiB keys and their copies would take 150 GiB.


@dataclass
class Step:
    name: str
    keys: Sequence[str]
    run: Callable[[], Json]

    @property
    def uses_derived_keys(self) -> bool:
        return self.name.startswith("derived_")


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
            Step("vanilla", [], self.vanilla),
            Step("derived_porep", [POREP], self.porep_of_both_kinds),
            Step("derived_same_bytes", [POREP], lambda: self.same_bytes(POREP)),
            Step("derived_porep_4_cores", [POREP], lambda: self.on_four_cores("porep --cc")),
            Step("derived_porep_23", [POREP, WINNING], lambda: self.empty_sectors_within(23)),
            Step("derived_porep_15", [POREP, WINNING], lambda: self.empty_sectors_within(15)),
            Step("derived_porep_9.5", [POREP, WINNING], lambda: self.empty_sectors_within(9.5)),
            Step("derived_porep_from_disk", [POREP, WINNING], lambda: self.from_disk(POREP)),
            Step("derived_deriving_32g", [POREP], lambda: self.deriving(POREP, 9.5, 8)),
            Step("porep", [POREP], self.porep),
            Step("porep_4_cores", [POREP], lambda: self.on_four_cores("porep")),
            Step("peer_partition", [POREP], self.peer_partition),
            Step("winning", [POREP, WINNING], self.winning),
            Step("porep_23", [POREP, WINNING], lambda: self.porep_within(23, KEY_AND_8_GIB)),
            Step("porep_15", [POREP, WINNING], lambda: self.porep_within(15, KEY_AND_8_GIB)),
            Step("porep_9.5", [POREP, WINNING], lambda: self.porep_within(9.5, KEY_AND_8_GIB)),
            Step("porep_from_disk", [POREP, WINNING], lambda: self.from_disk(POREP)),
            Step("mixed_23", [POREP, WPOST, WINNING], self.mixed),
            Step("wpost", [WPOST], lambda: self.singles(WPOST)),
            Step("wpost_9.5", [WPOST], lambda: self.single_within(WPOST, 9.5)),
            Step("derived_snap", [SNAP], self.snap),
            Step("derived_snap_same_bytes", [SNAP], lambda: self.same_bytes(SNAP)),
            Step("derived_snap_from_disk", [SNAP, WINNING], lambda: self.from_disk(SNAP)),
            Step("snap", [SNAP], lambda: self.singles(SNAP)),
            Step("snap_9.5", [SNAP], lambda: self.single_within(SNAP, 9.5)),
            # In so little memory, even this key's transforms go through files.
            Step("derived_deriving", [SMALL_POREP], lambda: self.deriving(SMALL_POREP, 1.2, 2)),
            Step("turns", TAKING_TURNS, self.turns),
        ]
        return [
            step
            for step in steps
            if (self.peers or "peer" not in step.name)
            and (self.reference or step.name not in ("cpu", "vanilla"))
        ]

    @property
    def grotto(self) -> Path:
        return self.programs / "grotto"

    def hold_only_keys(self, circuits: Sequence[str], derived: bool) -> None:
        """A derived key needs its trapdoor, so it can be removed later but not added."""
        for circuit in set(self.generated) - set(circuits):
            for path in self.generated.pop(circuit):
                path.unlink(missing_ok=True)
        for path in [] if derived else list(self.keys.glob("*.derived")):
            path.unlink()
        for circuit in set(circuits) - set(self.generated):
            before = set(self.keys.iterdir())
            flags = ["--derived"] if derived and circuit != WINNING else []
            output_of(self.grotto, "params", "generate", circuit, "--params-dir", self.keys, *flags)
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

    def vanilla(self) -> Json:
        return time_vanilla_proofs(self.grotto, Path(str(self.reference)), self.keys.parent)

    def resident(self, circuit: str, cores: int | None = None) -> AbstractContextManager[Daemon]:
        return serving(self.grotto, self.keys, [circuit], cores=cores)

    @contextmanager
    def within(
        self,
        circuits: Sequence[str],
        vram: float,
        host: int,
        keys: Path | None = None,
        additions: str = "auto",
    ) -> Iterator[Daemon]:
        limits = f'gpus.vram_limit = "{vram}GiB"\nmemory.total_budget = "{host}GiB"\n'
        limits += f'gpus.additions = "{additions}"\n'
        with only_free(vram), serving(self.grotto, keys or self.keys, circuits, limits) as daemon:
            yield daemon

    def short_batch(self, daemon: Daemon, kind: str) -> Json:
        return daemon.bench(f"batch -t {kind} -c {self.short_count} -j {self.short_count}")

    def porep_of_both_kinds(self) -> Json:
        report = {}
        for name, kind in (("empty", "porep --cc"), ("with_data", "porep")):
            with self.resident(POREP) as daemon:
                report[name] = self.sustained(daemon, kind)
        return report

    def snap(self) -> Json:
        with self.resident(SNAP) as daemon:
            return self.sustained(daemon, "snap")

    def sustained(self, daemon: Daemon, kind: str) -> Json:
        return {
            "ready_seconds": daemon.ready_seconds,
            "single": daemon.bench(f"single -t {kind}"),
            "batch": daemon.bench(f"batch -t {kind} -c {self.sustained_count} -j 15"),
            "stages": daemon.stage_seconds(),
        }

    def empty_sectors_within(self, vram: float) -> Json:
        return self.porep_within(vram, KEY_AND_8_GIB, "porep --cc")

    def same_bytes(self, circuit: str) -> Json:
        with self.sample(circuit) as request:
            proof = request.with_suffix(".proof")
            output_of(self.programs / "compare_key_forms", request, proof, self.keys, self.keys)
            return {"proof": proof.read_bytes().hex()}

    def deriving(self, circuit: str, vram: float, host: int) -> Json:
        """Killed once on the way. The twin goes first, since the scratch files need its room."""
        (twin,) = self.keys.glob("*.derived")
        expected = digest_of(twin)
        twin.unlink()
        limits = ["--vram-limit", f"{vram}GiB", "--memory-limit", f"{host}GiB"]
        with tempfile.TemporaryDirectory(dir=self.keys.parent) as folder:
            derive = [str(self.grotto), "params", "derive", circuit, "--dev-params", "--json"]
            derive += ["--params-dir", str(self.keys), "--derived-dir", folder, *limits]
            killed_after = kill_at(derive, "Step 5 of")
            report = json_from(*derive)
            if digest_of(Path(report["derived"])) != expected:
                raise RuntimeError("the derived key differs from its trapdoor twin")
        return {"killed_after_seconds": killed_after, **report}

    def porep(self) -> Json:
        with self.resident(POREP) as daemon:
            return self.sustained(daemon, "porep")

    def on_four_cores(self, kind: str) -> Json:
        with self.resident(POREP, cores=4) as daemon:
            return {"batch": self.short_batch(daemon, kind)}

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

    def porep_within(self, vram: float, host: int, kind: str = "porep") -> Json:
        with self.within([WINNING, POREP], vram, host) as daemon:
            report: Json = {
                "ready_seconds": daemon.ready_seconds,
                "batch": self.short_batch(daemon, kind),
                "bus_bytes_per_proof": daemon.bus_bytes() / self.short_count,
                "stages": daemon.stage_seconds(),
            }
            if vram < 10:
                report["mixed"] = daemon.bench(
                    "mixed -c 1 --winning 12 --wpost 0 --interval-ms 700"
                )
                report["mixed"]["stages"] = daemon.stage_seconds()
            return report

    def from_disk(self, circuit: str) -> Json:
        with uncached_copy(self.keys, self.disk) as keys:
            return {
                f"{vram} {additions}": self.on_small_host(circuit, vram, additions, keys)
                for vram in SMALL_CARDS
                for additions in ("auto", "xyzz")
            }

    def on_small_host(self, circuit: str, vram: float, additions: str, keys: Path) -> Json:
        kind = circuit.split("-")[0]
        usual = f"{kind} --cc" if circuit == POREP else kind
        queue = f"-c {self.sustained_count} -j 8"
        cached = page_cache_bytes()
        with self.within([WINNING, circuit], vram, SMALL_HOST, keys, additions) as daemon:
            return {
                "ready_seconds": daemon.ready_seconds,
                "single": daemon.bench(f"single -t {usual}"),
                "bus_bytes_alone": daemon.bus_bytes(),
                "batch": daemon.bench(f"batch -t {usual} {queue}"),
                "stages": daemon.stage_seconds(),
                "with_data": daemon.bench(f"mixed -t {kind} {queue} --winning 20 --wpost 0"),
                "page_cache_growth": page_cache_bytes() - cached,
            }

    def mixed(self) -> Json:
        with self.within([WINNING, POREP], 23, SMALL_HOST) as daemon:
            return daemon.bench("mixed -c 2 --winning 5 --wpost 1 --interval-ms 3000")

    def turns(self) -> Json:
        """Two keys that cannot share the card: each kind apart, by turns, and both queued."""
        kinds = [f"-t {circuit.split('-')[0]} --size 512m" for circuit in TAKING_TURNS]
        batches = [f"batch {kind} -c {self.short_count} -j {self.short_count}" for kind in kinds]
        report: Json = {"apart": [], "by_turns": []}
        with self.within([], 9.5, KEY_AND_8_GIB) as daemon, ThreadPoolExecutor() as pool:
            for circuit, kind, batch in zip(TAKING_TURNS, kinds, batches, strict=True):
                daemon.ask("preload", "-c", circuit)
                report["apart"] += [daemon.bench(f"single {kind}"), daemon.bench(batch)]
            for kind in kinds * self.short_count:
                report["by_turns"].append(daemon.bench(f"single {kind}"))
            report["both_queued"] = list(pool.map(daemon.bench, batches))
            report["bytes_read"] = daemon.bytes_read()
            report["stages"] = daemon.stage_seconds()
        report["file_bytes"] = sum(path.stat().st_size for path in self.keys.glob("*.params"))
        return report

    def single_within(self, circuit: str, vram: float) -> Json:
        with self.within([circuit], vram, KEY_AND_8_GIB) as daemon:
            return {
                "single": daemon.bench(f"single -t {circuit.split('-')[0]}"),
                "stages": daemon.stage_seconds(),
            }
