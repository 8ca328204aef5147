"""Vanilla proofs from sector files, held to upstream's byte for byte."""

import json
import os
import shutil
import subprocess
import threading
from base64 import b32encode, b64decode
from pathlib import Path

import pytest

slow = pytest.mark.slow
SEALED_PREFIX, DATA_PREFIX = "0182e20381e80220", "0181e203922020"


class Store:
    """Sectors that upstream made, and a PoSt over them."""

    def __init__(self, upstream, folder, kind, number, *flags):
        self.upstream, self.path, self.kind, self.number = upstream, folder / "store", kind, number
        self.task = json.loads(
            upstream("store", kind, self.path, "--registered-proof", number, *flags)
        )
        self.replicas = self.task["replicas"]

    def upstream_requests(self, task=None):
        task_file = self.path.with_name("task.json")
        task_file.write_text(json.dumps(task or self.task))
        self.upstream("vanilla", task_file, "-o", self.path.with_name("request"))
        return sorted(self.path.parent.glob("request-*.json"))

    def gen_vanilla(self, replica, output):
        return [
            *("bench", "gen-vanilla", f"{self.kind}-post", "--registered-proof", self.number),
            *("--sector-number", replica["sector_id"], "--miner-id", 1000, "-o", output),
            *("--randomness", bytes(self.task["seed"]).hex(), "--comm-r", cid(replica["comm_r"])),
            *("--sealed", replica["sealed_file"], "--cache", replica["cache_dir"]),
        ]

    def stamps(self):
        return {path: path.stat().st_mtime_ns for path in self.path.rglob("*")}


@pytest.fixture
def store(upstream, tmp_path):
    return lambda *recipe: Store(upstream, tmp_path, *recipe)


def cid(commitment, prefix=SEALED_PREFIX):
    return "b" + b32encode(bytes.fromhex(prefix) + bytes(commitment)).decode().lower().rstrip("=")


def cuzk_file_of(request):
    return json.dumps(json.loads(request.read_text())["vanillaProofs"], separators=(",", ":"))


def overwrite(path, offset, data):
    with Path(path).open("r+b") as file:
        file.seek(offset)
        file.write(data)


def hang(path):
    """Opening a pipe that nobody writes to never returns, as with a dead NFS server."""
    Path(path).unlink()
    os.mkfifo(path)


def assert_equals_upstreams(grotto, sectors, tmp_path):
    replica, output = sectors.replicas[-1], tmp_path / "ours.json"
    before = sectors.stamps()
    result = grotto.run(*sectors.gen_vanilla(replica, output))
    assert result.stderr.splitlines() == [
        f"Wrote 1 vanilla proof(s) ({output.stat().st_size} bytes) to {output}",
        f"Randomness (hex): {bytes(sectors.task['seed']).hex()}",
    ]
    assert sectors.stamps() == before
    assert output.read_text() == cuzk_file_of(sectors.upstream_requests()[0])
    assert grotto("sectors", "check", sectors.path).startswith("1 of 1 sectors are good")


@pytest.mark.parametrize(
    "recipe",
    [
        ("window", 10),
        ("window", 5),
        ("winning", 0),
        ("window", 10, "--updated", 1),
        ("window", 12),
        ("window", 13),
        ("window", 14),
        pytest.param(("winning", 3), marks=slow),
        pytest.param(("window", 11), marks=slow),
        pytest.param(("winning", 1, "--updated", 1), marks=slow),
    ],
    ids=str,
)
def test_post_vanilla_proofs_equal_upstreams(grotto, store, tmp_path, recipe):
    assert_equals_upstreams(grotto, store(*recipe), tmp_path)


@pytest.mark.parametrize("rows", [0, 1, 3])
def test_the_levels_that_a_sealer_discarded_are_found_from_the_file(
    grotto, store, tmp_path, monkeypatch, rows
):
    monkeypatch.setenv("FIL_PROOFS_ROWS_TO_DISCARD", str(rows))
    sectors = store("window", 12)
    tree = Path(sectors.replicas[0]["cache_dir"], "sc-02-data-tree-r-last.dat")
    assert tree.stat().st_size == 32 * (8 ** (8 - rows) - 1) // 7
    if rows < 3:
        assert_equals_upstreams(grotto, sectors, tmp_path)
    else:  # Upstream seals such a sector, but fails to read it.
        grotto(*sectors.gen_vanilla(sectors.replicas[0], tmp_path / "ours.json"))


@pytest.mark.parametrize("size", [0, pytest.param(1, marks=slow)])
def test_update_vanilla_proofs_equal_upstreams(grotto, store, tmp_path, size):
    sectors = store("window", 10 + size, "--updated", 1)
    request, output = next(sectors.path.glob("snap-*.json")), tmp_path / "ours.json"
    commitments = json.loads(request.read_text())
    data = cid(b64decode(commitments["commDNew"]), DATA_PREFIX)
    before, after = tmp_path / "before.txt", tmp_path / "after.txt"
    before.write_text(f"d:{data} r:{cid(b64decode(commitments['commROld']))}\n")
    after.write_text(f"d:{data}\r\nr:{cid(b64decode(commitments['commRNew']))}", "utf-8-sig")
    name = Path(sectors.replicas[0]["sealed_file"]).name
    folders = {
        "--sector-key": "sealed",
        "--sector-key-cache": "cache",
        "--replica": "update",
        "--replica-cache": "update-cache",
    }
    command = ["bench", "gen-vanilla", "snap-prove", "--registered-proof", size, "-o", output]
    command += ["--orig-commdr", before, "--update-commdr", after]
    command += [f"{flag}={sectors.path / folder / name}" for flag, folder in folders.items()]

    assert "partition proof(s)" in grotto.run(*command).stderr
    assert output.read_text() == cuzk_file_of(request)
    (sectors.path / "update-cache" / name / "sc-02-data-tree-d.dat").unlink()
    assert 'sc-02-data-tree-d.dat": cannot open it' in grotto.refusal(*command)


def test_check_names_each_bad_sector_with_its_cause(grotto, store):
    tree = "sc-02-data-tree-r-last.dat"
    harms = {
        "No such file": lambda replica, _: replica.unlink(),
        "1000 bytes, which is not the size of any sector": lambda replica, _: os.truncate(
            replica, 1000
        ),
        "outside the field": lambda replica, _: overwrite(replica, 0, b"\xff" * 32),
        "misses comm_r_last": lambda replica, _: overwrite(replica, 64, b"rot"),
        "no answer within 0.5 s": lambda replica, _: hang(replica),
        'p_aux": cannot open it': lambda _, cache: shutil.rmtree(cache),
        'p_aux": truncated': lambda _, cache: os.truncate(cache / "p_aux", 40),
        f'{tree}": cannot open it': lambda _, cache: (cache / tree).unlink(),
        "not the size of this sector's tree file": lambda _, cache: os.truncate(cache / tree, 0),
    }
    sectors = store("window", 10, "--sectors", len(harms) + 2, "--updated", 1)
    for harm, replica in zip(harms.values(), sectors.replicas, strict=False):
        harm(Path(replica["sealed_file"]), Path(replica["cache_dir"]))
    # After an update, the old replica may go.
    (sectors.path / "sealed" / Path(sectors.replicas[-1]["sealed_file"]).name).unlink()

    result = grotto.run("sectors", "check", sectors.path, "--json", "--read-timeout", "500ms")
    report = json.loads(result.stdout)
    assert (result.returncode, report["sectors"]) == (1, len(harms) + 2)
    for cause, replica, bad in zip(harms, sectors.replicas[:-2], report["bad"], strict=True):
        assert bad["sector"] == replica["sector_id"]
        assert cause in bad["cause"]
    assert "no folder named sealed" in grotto.refusal("sectors", "check", sectors.path / "sealed")


def check(grotto, *arguments):
    """Gives the exit status, the cause for each bad sector, and the whole report."""
    result = grotto.run("sectors", "check", *arguments, "--json", "--read-timeout", "1s")
    report = json.loads(result.stdout)
    return result.returncode, {bad["sector"]: bad["cause"] for bad in report["bad"]}, report


def chains_list(path, replicas):
    rows = "".join(f"{r['sector_id']},{cid(r['comm_r'])},100\r\n" for r in replicas)
    path.write_text(f"Sector Number,Sealed CID,Activation\r\n{rows}", "utf-8-sig")
    return path


def test_check_fails_a_store_in_which_it_finds_no_sector(grotto, store, tmp_path):
    unmounted = tmp_path / "unmounted"
    (unmounted / "sealed").mkdir(parents=True)
    (unmounted / "sealed/notes.txt").touch()
    assert "may not be mounted" in grotto.refusal("sectors", "check", unmounted)
    status, bad, report = check(grotto, store("window", 10).path, unmounted)
    assert (status, bad, report["sectors"], len(report["store_faults"])) == (1, {}, 1, 1)


def test_check_holds_the_stores_to_the_chains_list(grotto, store, tmp_path):
    sectors = store("window", 10, "--sectors", 5, "--updated", 1)
    lost, spoilt, split, unlisted, updated = sectors.replicas
    other = tmp_path / "other"
    (other / "cache").mkdir(parents=True)
    shutil.move(split["cache_dir"], other / "cache")
    shutil.rmtree(lost["cache_dir"])
    Path(lost["sealed_file"]).unlink()
    overwrite(Path(spoilt["cache_dir"], "p_aux"), 0, b"rot")

    text = grotto("sectors", "check", sectors.path, other)
    assert text.startswith("4 of 4 sectors are good")
    assert "Not checked: whether any sector is missing" in text and "comm_c" in text

    listed = chains_list(tmp_path / "chain.csv", [lost, spoilt, split, updated])
    status, bad, report = check(grotto, sectors.path, other, "--expect", listed)
    assert (status, list(bad)) == (1, [lost["sector_id"], spoilt["sector_id"]])
    assert "in none of the stores" in bad[lost["sector_id"]]
    assert "does not hash to comm_r" in bad[spoilt["sector_id"]]
    assert report["not_checked"] == ["1 sector(s) that are not in the list"]

    (other / "cache/s-t01001-1").mkdir()
    listed = chains_list(listed, [split, unlisted, updated])
    both = [sectors.path, other, "--expect", listed]
    assert "add --miner" in grotto.refusal("sectors", "check", *both)
    assert check(grotto, *both, "--miner", "f01000")[:2] == (0, {})


def test_check_reads_every_copy(grotto, store, tmp_path):
    sectors = store("window", 10)
    shutil.copytree(sectors.path, tmp_path / "spare")
    overwrite(next(tmp_path.glob("spare/sealed/*")), 64, b"rot")
    status, bad, _ = check(grotto, sectors.path, tmp_path / "spare")
    assert status == 1 and "another copy is sound" in bad[sectors.replicas[0]["sector_id"]]


def test_check_tells_an_abandoned_update_from_a_damaged_one(grotto, store, tmp_path):
    sectors = store("window", 10, "--updated", 1)
    (updated,) = sectors.replicas
    before = json.loads(next(sectors.path.glob("snap-*.json")).read_text())["commROld"]
    if_kept = chains_list(tmp_path / "kept.csv", [updated])
    if_abandoned = chains_list(tmp_path / "old.csv", [{**updated, "comm_r": b64decode(before)}])

    overwrite(updated["sealed_file"], 64, b"rot")
    assert check(grotto, sectors.path)[0] == 1
    assert check(grotto, sectors.path, "--expect", if_abandoned)[0] == 0
    Path(updated["cache_dir"], "p_aux").unlink()
    status, _, report = check(grotto, sectors.path)
    assert status == 0 and "taken to be unfinished" in report["not_checked"][-1]
    assert check(grotto, sectors.path, "--expect", if_kept)[0] == 1


class Stall(threading.Thread):
    """The first read of a replica fails as on a troubled disk, which is then mended."""

    def __init__(self, path):
        super().__init__(daemon=True)
        self.path, self.mended = Path(path), Path(f"{path}.mended")
        shutil.copy(self.path, self.mended)
        hang(self.path)
        self.start()

    def run(self):
        with self.path.open("wb"):  # It returns when a reader has come, who finds nothing.
            self.mended.replace(self.path)


def test_check_outlasts_a_passing_fault(grotto, store):
    sectors = store("window", 10)
    Stall(sectors.replicas[0]["sealed_file"])
    assert check(grotto, sectors.path)[:2] == (0, {})


def test_a_damaged_replica_is_told_from_a_damaged_tree(grotto, store, tmp_path):
    sectors = store("window", 12)
    replica = sectors.replicas[0]
    command = sectors.gen_vanilla(replica, tmp_path / "ours.json")
    assert 'p_aux": damaged' in grotto.refusal(
        *sectors.gen_vanilla({**replica, "comm_r": [0] * 32}, tmp_path / "ours.json")
    )
    os.truncate(replica["sealed_file"], 0)
    assert "truncated: it has 0 bytes, not 536870912" in grotto.refusal(*command)
    os.truncate(replica["sealed_file"], 1 << 29)
    assert "damaged: the 16384 bytes from byte" in grotto.refusal(*command)
    overwrite(Path(replica["cache_dir"], "sc-02-data-tree-r-last.dat"), 1_198_368 - 288, bytes(256))
    assert "misses comm_r_last" in grotto.refusal(*command)
    assert not (tmp_path / "ours.json").exists()


def process(grotto, stage, task, wrapper=()):
    flags = ["--params-dir", grotto.keys, "--dev-params", "--read-timeout", "500ms"]
    ready, answer = subprocess.check_output(
        [*wrapper, grotto.path, "processor", stage, *flags],
        input=json.dumps({"id": 3, "task": task}),
        text=True,
        timeout=300,
    ).splitlines()
    assert ready == f"{stage} processor ready"
    return json.loads(answer)


@pytest.mark.parametrize(
    "recipe", [("window", 5, "--sectors", 3, "--updated", 1), ("winning", 0)], ids=str
)
def test_upstream_accepts_a_processors_post(grotto, upstream, store, tmp_path, recipe):
    sectors = store(*recipe)
    shuffled = sectors.replicas[::-1] + sectors.replicas[1:]
    answer = process(grotto, f"{sectors.kind}_post", {**sectors.task, "replicas": shuffled})
    assert (answer["id"], answer["err_msg"], answer["output"].get("faults", [])) == (3, None, [])
    (proofs,) = map(b64decode, answer["output"]["proofs"])

    pairs = []
    for k, request in enumerate(sectors.upstream_requests()):
        pairs += [request, tmp_path / f"proof-{k}"]
        pairs[-1].write_bytes(proofs[192 * k :][:192])
    assert len(proofs) == 96 * len(pairs)
    upstream("verify", *pairs)


def test_a_processor_lists_every_bad_sector_and_still_exits(grotto, store):
    sectors = store("window", 10, "--sectors", 4)
    missing, _, hung, foreign = sectors.replicas
    shutil.rmtree(missing["cache_dir"])
    hang(hung["sealed_file"])
    foreign["comm_r"] = missing["comm_r"]

    faults = [replica["sector_id"] for replica in (missing, hung, foreign)]
    assert process(grotto, "window_post", sectors.task) == {
        "id": 3,
        "err_msg": None,
        "output": {"proofs": [], "faults": faults},
    }
    winning = {**sectors.task, "proof_type": "StackedDrgWinning2KiBV1", "replicas": [missing]}
    assert f"sector {faults[0]}: " in process(grotto, "winning_post", winning)["err_msg"]
    assert "not a registered WindowPoSt" in process(grotto, "window_post", winning)["err_msg"]


def test_a_processor_outlasts_a_passing_fault(grotto, store):
    sectors = store("window", 10, "--sectors", 2)
    Stall(sectors.replicas[0]["sealed_file"])
    output = process(grotto, "window_post", sectors.task)["output"]
    assert (len(output["proofs"]), output["faults"]) == (1, [])


def test_a_processor_waits_for_a_store_that_is_not_mounted(grotto, store):
    sectors = store("window", 10)
    away = sectors.path.rename(sectors.path.with_name("away"))
    threading.Timer(1, away.rename, [sectors.path]).start()
    output = process(grotto, "window_post", sectors.task)["output"]
    assert (len(output["proofs"]), output["faults"]) == (1, [])


def test_a_file_that_we_may_not_read_is_no_sectors_fault(grotto, store):
    sectors = store("window", 10)
    Path(sectors.replicas[0]["sealed_file"]).chmod(0)
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.getuid() == 0)

    answer = process(grotto, "window_post", sectors.task, as_user)
    assert answer["err_msg"].startswith("try again: ") and "Permission denied" in answer["err_msg"]
    command = [*as_user, grotto.path, "sectors", "check", sectors.path, "--json"]
    result = subprocess.run(command, capture_output=True, check=False)
    report = json.loads(result.stdout)
    assert (result.returncode, report["bad"], len(report["unread"])) == (1, [], 1)
