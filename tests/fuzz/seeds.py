"""Each target's first inputs, made from `grotto sample` and a development key."""

import json
import struct
import subprocess
import tempfile
from base64 import b64decode, b64encode
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

Json = Any

SEPARATOR = b"<next>"  # As in bincode_targets.cpp.
SEALED_CID = "bagboea4b5abc" + "a" * 52
COMMITMENTS = {"comm_r_old": "commROld", "comm_r_new": "commRNew", "comm_d_new": "commDNew"}


def dump(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def sample(build: Path, *arguments: str) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "request.json")
        subprocess.run([build / "bin/grotto", "sample", *arguments, "-o", path], check=True)
        return json.loads(path.read_bytes())


def vanilla_proofs(request: Json) -> list[bytes]:
    return [b64decode(proof) for proof in request["vanillaProofs"]]


def c1_text(build: Path, circuit: str) -> bytes:
    return b64decode(json.loads(b64decode(sample(build, circuit)["vanillaProof"]))["Phase1Out"])


def c2_task(c1: Json) -> Json:
    return {"c1out": c1, "prover_id": [0xE8, 0x07] + [0] * 30, "sector_id": 1}


def with_limbs(value: Json, key: str = "") -> Json:
    """The form from before late 2021. It is also shorter, so more changes fall on its structure."""
    if isinstance(value, dict):
        return {key: with_limbs(field, key) for key, field in value.items()}
    if not isinstance(value, list) or key in ("seed", "ticket"):
        return value
    if len(value) == 32 and isinstance(value[0], int):
        return [int.from_bytes(value[i : i + 8], "little") for i in range(0, 32, 8)]
    return [with_limbs(item) for item in value]


def first_challenge_only(text: bytes) -> Json:
    """A whole C1 output with tiered trees is far too large to fuzz."""
    first = text[text.index(b'{"comm_d_proofs"') :][: 1 << 20].decode()
    partitions = [[{}] * 18 for _ in range(10)]
    partitions[0][0] = json.JSONDecoder().raw_decode(first)[0]
    return {
        "registered_proof": "StackedDrg64GiBV1_1",
        "vanilla_proofs": {"StackedDrg64GiBV1": partitions},
        **json.loads(b"{" + text[text.rindex(b'"comm_r":') :]),
    }


def with_heads(seeds: list[bytes], size: int) -> list[bytes]:
    """In a whole proof nearly every change falls on a hash. In its head, many fall on a count."""
    return seeds + [seed[:size] for seed in seeds]


def base64(_build: Path) -> list[bytes]:
    return [b64encode(b"grotto!"[:size]) for size in range(5, 8)] + [b" Z3Jv\r\n"]


def json_outline(_build: Path) -> list[bytes]:
    pieces = [[{"x": "}\\", "y": [{"bulk": 1}]}, {}], [{"": 0}, '",{', -1.5, None]]
    document = {"a": ["bulk"], "bulk": "Z3Jv", "list": pieces, "inner": {"bulk": "no"}}
    return [
        dump(document),
        dump(pieces),
        json.dumps(document, indent=1).replace("\n", "\r\n").encode("utf-8-sig"),
        rb'{"bul\u006b":"a\/b","bulk":"late"}',
        b'{"bulk":[0, 97,255]}',
        rb'{"bulk":"Z3\/\u002B"}',
        rb'{"bulk":"first","bulk":"late"}',
    ]


def c1(build: Path) -> list[bytes]:
    bare = json.loads(c1_text(build, "porep-2k"))
    short = with_limbs(bare)
    header = {**bare, "vanilla_proofs": {"StackedDrg2KiBV1": [[{}, {}]]}}
    synthetic = {**short, "registered_proof": "StackedDrg2KiBV1_1_Feat_SyntheticPoRep"}
    tiered = with_limbs(first_challenge_only(c1_text(build, "porep-64g")))
    wrapped = [
        {"SectorNum": 1, "Miner": "f01000", "Phase1Out": b64encode(dump(inner)).decode()}
        for inner in (short, header)
    ]
    return [dump(form) for form in (bare, header, synthetic, tiered, c2_task(short), *wrapped)]


def processor_lines(build: Path) -> list[bytes]:
    request = sample(build, "snap-2k")
    snap = {
        "registered_proof": "StackedDrg2KiBV1",
        "vannilla_proofs": [list(proof[:40]) for proof in vanilla_proofs(request)],
        **{key: list(b64decode(request[field])) for key, field in COMMITMENTS.items()},
    }
    header = {**json.loads(c1_text(build, "porep-2k")), "vanilla_proofs": {}}
    replica = {"sector_id": 9, "comm_r": [1] * 32, "cache_dir": "/c", "sealed_file": "/s"}
    posts = [
        {"proof_type": f"StackedDrg{name}", "seed": [0] * 32, "replicas": [replica]}
        for name in ("Window32GiBV1_2", "Winning2KiBV1")
    ]
    lines = [dump({"id": 7, "task": task}) for task in (snap, c2_task(header), {}, *posts)]
    return [*lines, b"\r\n".join(lines)]


def lotus_call(_build: Path) -> list[bytes]:
    def challenged(number: int, count: int) -> Json:
        digests = (sha256(bytes(32) + struct.pack("<QQ", number, i)).digest() for i in range(count))
        leaves = [digest[0] % 64 for digest in digests]
        return {"SectorNumber": number, "SealedCID": cid, "Challenge": leaves, "Update": False}

    cid, zeros = {"/": SEALED_CID}, b64encode(bytes(32)).decode()
    sector = {"ID": {"Miner": 1000, "Number": 9}, "ProofType": 5}
    calls = {
        "Session": [],
        "SealCommit2": [sector, zeros],
        "ProveReplicaUpdate2": [sector, cid, cid, cid, [zeros]],
        "GenerateWindowPoSt": [10, 1000, [challenged(3, 10), challenged(9, 10)], 0, zeros],
        "GenerateWinningPoSt": [0, 1000, [challenged(9, 66)], zeros],
    }
    return [
        dump({"jsonrpc": "2.0", "id": 1, "method": f"Filecoin.{name}", "params": params})
        for name, params in calls.items()
    ]


def lotus_text(_build: Path) -> list[bytes]:
    return [
        b"MINER_API_INFO=a.b-c:/ip4/127.0.0.1/tcp/2345/http\n",
        b"export MINER_API_INFO='a:/ip6/::1/tcp/1/wss'",
        b"a:https://miner.example/lotus/",
        b"http://[fd00::1]:2345/remote",
        SEALED_CID.encode(),
        f"Sector Number,Sealed CID\n7,{SEALED_CID}\n".encode(),
        dump([{"ID": "a", "BaseURLs": ["http://b/remote"]}, {"ID": "c", "BaseURLs": None}]),
    ]


def post_request(build: Path) -> list[bytes]:
    def seed(*arguments: str) -> bytes:
        request = sample(build, *arguments)
        is_winning = request["proofKind"] == "WINNING_POST"
        numbers = [int(request.get(key, 0)) for key in ("registeredProof", "partitionIndex")]
        fields = bytes([is_winning, *numbers]) + b64decode(request["randomness"])
        return fields + SEPARATOR.join(vanilla_proofs(request))

    seeds = [
        seed("winning-2k"),
        seed("wpost-2k"),
        seed("wpost-2k", "--registered-proof", "5", "--partition", "3"),
        seed("wpost-32g", "--sectors", "1"),
        seed("wpost-64g", "--sectors", "1"),
    ]
    return with_heads(seeds, 500)


def snap_request(build: Path) -> list[bytes]:
    def seed(request: Json) -> bytes:
        commitments = b"".join(b64decode(request[field]) for field in COMMITMENTS.values())
        fields = bytes([int(request.get("registeredProof", 0))]) + commitments
        return fields + SEPARATOR.join(vanilla_proofs(request))

    return with_heads([seed(sample(build, circuit)) for circuit in ("snap-2k", "snap-8m")], 900)


def key_file(build: Path) -> list[bytes]:
    """The smallest development key, cut down to two points a section."""
    path = min(build.glob("test-keys/ours/*.params"), key=lambda path: path.stat().st_size)
    with path.open("rb") as file:
        seed = file.read(3 * (96 + 192))
        for point_size in (96, 96, 96, 96, 96, 192):
            points = file.read(int.from_bytes(file.read(4), "big") * point_size)
            seed += (2).to_bytes(4, "big") + points[: 2 * point_size]
    return [seed]


SEEDS: dict[str, Callable[[Path], list[bytes]]] = {
    make.__name__: make
    for make in (
        c1,
        snap_request,
        post_request,
        processor_lines,
        json_outline,
        key_file,
        base64,
        lotus_call,
        lotus_text,
    )
}
