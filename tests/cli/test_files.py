"""Inputs and parameter files as operators really have them: in every form, and damaged."""

import base64
import json
import shutil

import pytest


def decode_json(encoded):
    return json.loads(base64.b64decode(encoded))


@pytest.fixture(scope="module")
def porep(grotto, tmp_path_factory):
    """A request, the C1 document in it, and its proof."""
    folder = tmp_path_factory.mktemp("porep")
    grotto("sample", "porep-2k", "-o", folder / "request.json")
    report = json.loads(grotto("prove", folder / "request.json", "-o", folder / "proof", "--json"))
    assert report["proof_bytes"] == 192 and "msm-h" in report["stage_seconds"]
    request = json.loads((folder / "request.json").read_text())
    return request, decode_json(decode_json(request["vanillaProof"])["Phase1Out"]), folder / "proof"


def forms_of(request, c1):
    prover_id = [0xE8, 0x07] + [0] * 30
    return {
        "request": request,
        "lotus-bench": decode_json(request["vanillaProof"]),
        "damocles": {"c1out": c1, "prover_id": prover_id, "sector_id": 1, "miner_id": 1000},
        "bare": c1,
    }


@pytest.mark.parametrize("form", ["request", "lotus-bench", "damocles", "bare"])
def test_every_form_is_read_however_it_was_saved(grotto, porep, tmp_path, form):
    request, c1, proof = porep
    path = tmp_path / "input.json"
    document = forms_of(request, c1)[form]
    path.write_text(
        json.dumps(document, indent=2, sort_keys=True), encoding="utf-8-sig", newline="\r\n"
    )

    result = grotto.run("verify", path, proof)
    assert result.returncode == 0
    assert ("not checked" in result.stderr) == (form in ("lotus-bench", "bare"))
    grotto("verify", path, proof, "--miner-id", 1000, "--sector-num", 1)
    assert "replica id" in grotto.refusal(
        "verify", path, proof, "--miner-id", 1001, "--sector-num", 1
    )


def break_path(c1):
    challenge = c1["vanilla_proofs"]["StackedDrg2KiBV1"][0][1]
    challenge["comm_r_last_proof"]["data"]["Single"]["path"]["path"][1]["hashes"][3][0] ^= 1
    return json.dumps(c1)


@pytest.mark.parametrize(
    "damage, cause",
    [
        (break_path, "partition 0, challenge 1"),
        (lambda c1: json.dumps(c1)[:5000], "truncated or malformed JSON"),
        (lambda c1: "", "malformed JSON"),
        (lambda c1: "[" * 100_000, "malformed JSON"),
        (lambda c1: "[]", "not an object"),
        (lambda c1: "{}", "neither a request"),
        (
            lambda c1: json.dumps({**c1, "comm_r": [255] * 32}),
            "comm_r holds a value outside the field",
        ),
        (lambda c1: json.dumps({**c1, "seed": [256] * 32}), "not a byte"),
        (lambda c1: json.dumps({**c1, "vanilla_proofs": None}), "vanilla_proofs is not an object"),
        (
            lambda c1: json.dumps({**c1, "registered_proof": "Stacked\n"}),
            "not a registered seal proof",
        ),
        (lambda c1: json.dumps({"Phase1Out": "not base64!"}), "Phase1Out: not valid base64"),
        (
            lambda c1: json.dumps({"proofKind": "WINNING_POST", "minerId": "x"}),
            "not a valid request",
        ),
    ],
)
def test_a_bad_input_gives_one_message_and_no_output(grotto, porep, tmp_path, damage, cause):
    path = tmp_path / "input.json"
    path.write_text(damage(json.loads(json.dumps(porep[1]))))
    message = grotto.refusal("prove", path, "-o", tmp_path / "proof")
    assert message.count("\n") == 1 and str(path) in message and cause in message
    assert list(tmp_path.iterdir()) == [path]


def test_non_interactive_porep_is_not_supported(grotto, real, tmp_path):
    assert "is not supported" in grotto.refusal("prove", real("seal", 15), "-o", tmp_path / "proof")


def test_an_oversized_or_missing_input_or_a_bad_output_is_refused(grotto, sample, tmp_path):
    huge = tmp_path / "huge.json"
    with huge.open("wb") as file:
        file.truncate(1 << 30)
    assert "larger than the limit of 512.0 MiB" in grotto.refusal(
        "prove", huge, "-o", tmp_path / "p"
    )
    assert "No such file" in grotto.refusal("prove", tmp_path / "none.json", "-o", tmp_path / "p")

    request = sample("wpost-2k")
    assert "no/such" in grotto.refusal("prove", request, "-o", tmp_path / "no/such")
    assert "would replace the input" in grotto.refusal("prove", request, "-o", request)


def test_a_wrong_proof_is_refused(grotto, porep, sample, tmp_path):
    assert "pairing equation" in grotto.refusal("verify", sample("porep-2k", "--seed", 1), porep[2])
    (tmp_path / "short").write_bytes(porep[2].read_bytes()[:-1])
    assert "192 bytes, not 191" in grotto.refusal("verify", sample("porep-2k"), tmp_path / "short")


@pytest.fixture
def own_key(grotto, tmp_path):
    """A copy of the wpost-2k key to damage, and Grotto pointed at it."""
    keys = tmp_path / "keys"
    keys.mkdir()
    for path in grotto.keys.glob("*-0170db1f*"):
        shutil.copy(path, keys)
    return grotto.with_keys(keys), next(keys.glob("*.params"))


def flip_byte(offset):
    return lambda data: data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :]


def zeros_from(share):
    return lambda data: data[: int(len(data) * share)].ljust(len(data), b"\0")


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda data: data[:-1], "truncated: section b_g2"),
        (zeros_from(0.1), "incomplete: section h ends in zeros"),
        (zeros_from(0.6), "as an unfinished download leaves it"),
        (zeros_from(0.99), "incomplete: section b_g2 ends in zeros"),
        (lambda data: b"", "truncated"),
        (lambda data: b"\xff" * len(data), "not a Groth16 key"),
        (flip_byte(50), "alpha: not a point on the curve"),
        (flip_byte(100_000), "section h, point 1009: not a point on the curve"),
    ],
)
def test_a_bad_parameter_file_is_named(own_key, sample, tmp_path, damage, cause):
    prover, params = own_key
    params.write_bytes(damage(params.read_bytes()))
    for command in (["prove", sample("wpost-2k"), "-o", tmp_path / "proof"], ["params", "check"]):
        message = prover.refusal(*command)
        assert message.count("\n") == 1 and str(params) in message and cause in message
    assert not (tmp_path / "proof").exists()


def test_valid_points_in_the_wrong_places_never_give_a_proof(own_key, sample, tmp_path):
    prover, params = own_key
    data = params.read_bytes()
    first = 868 + 23 * 96 + 4  # Of section h.
    params.write_bytes(data[:first] + data[first + 96 : first + 192] + data[first + 96 :])
    assert "failed its check" in prover.refusal(
        "prove", sample("wpost-2k"), "-o", tmp_path / "proof"
    )
    assert not (tmp_path / "proof").exists()


def test_a_key_of_another_circuit_or_pair_is_refused(grotto, own_key, sample, tmp_path):
    prover, params = own_key
    shutil.copy(next(grotto.keys.glob("*-3ea05428*.params")), params)
    command = ["prove", sample("wpost-2k"), "-o", tmp_path / "proof"]
    assert "not the verifying key of the .params file" in prover.refusal(*command)
    params.with_suffix(".vk").unlink()
    assert "made for another circuit" in prover.refusal(*command)


def test_development_keys_need_the_flag(own_key, sample, tmp_path):
    prover, params = own_key
    assert json.loads(prover("params", "check", "--json"))[0]["official"] is False
    prover.flags = ()
    request = sample("wpost-2k")
    for command in (
        ["prove", request, "-o", tmp_path / "p"],
        ["verify", request, request],
        ["params", "check"],
    ):
        message = prover.refusal(*command)
        assert params.stem in message and "--dev-params" in message


def test_generating_never_overwrites(own_key):
    prover, params = own_key
    before = params.read_bytes()
    params.with_suffix(".vk").unlink()
    assert "never overwritten" in prover.refusal("params", "generate", "wpost-2k")
    assert list(params.parent.iterdir()) == [params] and params.read_bytes() == before
