"""`grotto processor`, called by the crate that damocles calls its external processors with."""

import base64
import json
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def caller():
    manifest, target = Path(__file__).parents[1] / "damocles/Cargo.toml", BUILD / "damocles"
    cargo = ["cargo", "build", "--quiet", "--locked", "--manifest-path", manifest]
    subprocess.run([*cargo, "--target-dir", target], check=True)
    return target / "debug/damocles-caller"


@pytest.fixture(params=["in-process", "forwarding"])
def flags(request, grotto):
    keys = ["--params-dir", grotto.keys, "--dev-params"]
    if request.param == "in-process":
        yield keys
        return
    serve = [grotto.path, "serve", "--listen", "127.0.0.1:0", *keys]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as daemon:
        ready = next(line for line in daemon.stderr if "ready, serving on" in line)
        yield ["--addr", ready.split()[-1]]
        daemon.kill()


def c2_tasks(request):
    wrapper = json.loads(base64.b64decode(request["vanillaProof"]))
    task = {
        "c1out": json.loads(base64.b64decode(wrapper["Phase1Out"])),
        "prover_id": [0xE8, 0x07] + [0] * 30,
        "sector_id": wrapper["SectorNum"],
        "miner_id": 1000,
    }
    return task, {**task, "prover_id": [1] + [0] * 31}


def snap_tasks(request):
    def numbers(encoded):
        return list(base64.b64decode(encoded))

    task = {
        "registered_proof": "StackedDrg2KiBV1",
        "vannilla_proofs": [numbers(proof) for proof in request["vanillaProofs"]],
        "comm_r_old": numbers(request["commROld"]),
        "comm_r_new": numbers(request["commRNew"]),
        "comm_d_new": numbers(request["commDNew"]),
    }
    return task, {**task, "comm_d_new": task["comm_r_new"]}


@pytest.mark.parametrize(
    ("stage", "sector", "tasks_of"),
    [("c2", ("seal", 5), c2_tasks), ("snap_prove", ("update", 0), snap_tasks)],
    ids=["c2", "snap_prove"],
)
def test_each_task_gets_its_own_answer(
    grotto, upstream, real, caller, flags, tmp_path, stage, sector, tasks_of
):
    request, tasks, proof = real(*sector), tmp_path / "tasks.json", tmp_path / "proof"
    tasks.write_text(json.dumps(tasks_of(json.loads(request.read_text()))))

    call = [caller, tasks, grotto.path, "processor", stage, *flags]
    good, bad = json.loads(subprocess.check_output(call, timeout=600))

    assert bad["error"].startswith("invalid input: ")
    proof.write_bytes(bytes(good["output"]["proof"] if stage == "c2" else good["output"]))
    upstream("verify", request, proof)
