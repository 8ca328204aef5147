"""However small its items are, an input takes at most about four times its size in memory."""

import base64
import json
import os
import socket
import struct
import subprocess
import sys

import pytest

MIB = 1 << 20
SIZE = 24 * MIB
CONSTANT = 16 * MIB  # What reading any input may take, besides the idle program.
HOLE = b'"hole"'  # Marks the place in a document where `filled` puts the bulk.


def dump(value):
    return json.dumps(value, separators=(",", ":")).encode()


def filled(document, bulk):
    return dump(document).replace(HOLE, bulk)


def array_of(item, size=SIZE):
    return b"[" + (item + b",") * (size // (len(item) + 1) - 1) + item + b"]"


def wrapped(c1_text):
    return dump({"SectorNum": 1, "Phase1Out": base64.b64encode(c1_text).decode()})


def task_line(task, bulk):
    return filled({"id": 7, "task": task}, bulk) + b"\n"


@pytest.fixture
def run(grotto, tmp_path):
    """run(text, *arguments) checks the peak memory, and returns all that was printed.

    The text is both the standard input and the file that the argument "INPUT" stands for.
    """
    path, report = tmp_path / "input.json", tmp_path / "peak"

    # A child's peak starts at its parent's size, so the parent must be a small process.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[2:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=open(sys.argv[1], 'w'))"
    )

    def peak_and_output(text, arguments):
        path.write_bytes(text)
        command = [grotto.path, *(path if word == "INPUT" else word for word in arguments)]
        with path.open("rb") as stdin:
            output = subprocess.check_output(
                [sys.executable, "-c", measure, report, *command],
                stdin=stdin,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=120,
                preexec_fn=use_two_cores,
            )
        return int(report.read_text()) * 1024, output

    def run_within_bound(text, *arguments):
        idle, _ = peak_and_output(b"{}", arguments)
        peak, output = peak_and_output(text, arguments)
        print(f"{len(text) / MIB:.0f} MiB of input took {(peak - idle) / MIB:.0f} MiB")
        assert peak - idle <= 4 * len(text) + CONSTANT
        return output

    return run_within_bound


def use_two_cores():
    """Each thread parses a challenge of its own, so the constant would vary with the machine."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


@pytest.fixture
def verify(run, tmp_path):
    """With no keys, a good input gets as far as asking for one."""
    return lambda text: run(text, "verify", "INPUT", "INPUT", "--params-dir", tmp_path)


@pytest.fixture
def process(run, tmp_path):
    return lambda stage, line: run(line, "processor", stage, "--cpu", "--params-dir", tmp_path)


def read_sample(grotto, folder, circuit):
    grotto("sample", circuit, "-o", folder / "request.json")
    return json.loads((folder / "request.json").read_bytes())


def c1_text_of(request):
    return base64.b64decode(json.loads(base64.b64decode(request["vanillaProof"]))["Phase1Out"])


@pytest.fixture(scope="module")
def c1(grotto, tmp_path_factory):
    return json.loads(c1_text_of(read_sample(grotto, tmp_path_factory.mktemp("c1"), "porep-2k")))


def in_a_challenge(c1):
    return {**c1, "vanilla_proofs": {"StackedDrg2KiBV1": [[{"x": "hole"}, {}]]}}


TOO_LONG = "more than 512 KiB of JSON"
C2_TASK = {"c1out": "hole", "prover_id": [0] * 32, "sector_id": 1}
SNAP_TASK = {
    "registered_proof": "StackedDrg2KiBV1",
    "vannilla_proofs": "hole",
    **{key: [0] * 32 for key in ("comm_r_old", "comm_r_new", "comm_d_new")},
}


@pytest.mark.parametrize("wrap", [bytes, wrapped], ids=["bare", "wrapped"])
@pytest.mark.parametrize(
    "place", [lambda c1: {**c1, "seed": "hole"}, in_a_challenge], ids=["outline", "challenge"]
)
@pytest.mark.parametrize("item", [b"0", b"::::"], ids=["numbers", "malformed"])
def test_a_c1_output_of_tiny_items(verify, c1, wrap, place, item):
    assert TOO_LONG in verify(wrap(filled(place(c1), array_of(item))))


def test_a_c1_output_of_white_space_in_a_string(verify, c1):
    text = wrapped(filled(in_a_challenge(c1), b'"' + b" " * SIZE + b'"'))
    assert 'no key "replica_column_proofs"' in verify(text)


def test_tiny_items_beside_the_c1_output(verify):
    assert TOO_LONG in verify(filled({"Phase1Out": "", "x": "hole"}, array_of(b"0")))


@pytest.mark.parametrize(
    "key, item, cause",
    [
        ("vanillaProofs", b'""', "the limit is 65536"),
        ("vanillaProof", b"0", "vanillaProof is not a string"),
        ("unknown", b"0", TOO_LONG),
    ],
)
def test_a_request_of_tiny_items(verify, key, item, cause):
    assert cause in verify(filled({"proofKind": 3, key: "hole"}, array_of(item)))


def test_a_request_of_unknown_keys(verify):
    assert "more than 1024 keys" in verify(b'{"proofKind":3' + b',"":0' * (SIZE // 5) + b"}")


def test_a_request_of_escapes(verify):
    text = filled({"proofKind": 3, "vanillaProof": "hole"}, b'"' + b"AAA\\/" * (SIZE // 5) + b'"')
    assert "randomness has 0 bytes" in verify(text)


def test_a_post_of_lopsided_merkle_paths(verify):
    def level(siblings):
        return struct.pack("<Q", siblings) + bytes(32 * siblings + 8)

    path = bytes(4 + 64) + struct.pack("<Q", 29) + level(7) + level(1) * 28
    sectors = [
        struct.pack("<Q32xQQ", number, 1, 66) + path * 66 + bytes(64) for number in range(400)
    ]
    request = {
        "proofKind": 3,
        "randomness": base64.b64encode(bytes(32)).decode(),
        "vanillaProofs": [base64.b64encode(sector).decode() for sector in sectors],
    }
    assert "Merkle proofs, not 10" in verify(dump(request))


def test_a_vanilla_file_of_empty_proofs(run):
    with socket.socket() as refusing:  # It is bound, but does not listen.
        refusing.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{refusing.getsockname()[1]}"
        command = ["bench", "single", "-t", "wpost", "--vanilla", "INPUT", "--addr", address]
        assert "the limit is 65536" in run(array_of(b'""'), *command)


@pytest.mark.parametrize(
    "stage, task, bulk, cause",
    [
        ("c2", C2_TASK, lambda: b'{"x":' + array_of(b"0") + b"}", TOO_LONG),
        ("c2", {**C2_TASK, "c1out": {}, "x": "hole"}, lambda: array_of(b"[]"), TOO_LONG),
        ("snap_prove", SNAP_TASK, lambda: array_of(b"[]"), "no sector has more than 16"),
        ("snap_prove", SNAP_TASK, lambda: b"[" + array_of(b"0") + b"]", "holds no challenges"),
    ],
    ids=["in-c1out", "beside-c1out", "partitions", "bytes"],
)
def test_a_task_of_tiny_items(process, stage, task, bulk, cause):
    output = process(stage, task_line(task, bulk()))
    assert '{"id":7,"err_msg":"invalid input: ' in output and cause in output


def test_tiny_items_beside_the_task(process):
    line = filled({"id": 7, "x": "hole"}, array_of(b"0"))
    assert f"cannot be answered: the document has {TOO_LONG}" in process("c2", line)


def test_a_valid_32_gib_porep(grotto, verify, process, tmp_path):
    request = read_sample(grotto, tmp_path, "porep-32g")
    assert "stacked-proof-of-replication" in verify(dump(request))
    task = {**C2_TASK, "prover_id": [0xE8, 0x07] + [0] * 30}
    assert "bad parameter file" in process("c2", task_line(task, c1_text_of(request)))
