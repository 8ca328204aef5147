"""Upstream is the judge: of our matrices, our witnesses, our samples, our keys and our proofs."""

import base64
import filecmp
import json
from pathlib import Path

import pytest

slow = pytest.mark.slow
RECORDED = {
    line.split()[0]: json.loads(line.split()[1])
    for line in (Path(__file__).parent.parent / "digests.txt").read_text().splitlines()
}
LARGE = ["porep-32g", "porep-64g", "snap-512m", "snap-32g", "snap-64g", "wpost-32g", "wpost-64g"]
REAL = [
    ("seal", 0, 0),
    ("seal", 5, 0),
    ("seal", 10, 0),
    ("update", 0, 0),
    ("window", 5, 0),
    ("window", 10, 1),
    ("winning", 0, 0),
]


def our_figures(grotto, circuit):
    report = json.loads(grotto("circuit", circuit, "--digest", "--json"))
    return {key: report[key] for key in ("constraints", "inputs", "aux", "digest")}


@pytest.mark.parametrize(
    "circuit",
    [pytest.param(c, marks=slow) if c == "snap-8m" else c for c in RECORDED if c not in LARGE],
)
def test_matrices_equal_upstreams(grotto, upstream, circuit):
    assert (
        our_figures(grotto, circuit) == json.loads(upstream("digest", circuit)) == RECORDED[circuit]
    )


@slow
@pytest.mark.parametrize("circuit", LARGE)
def test_large_matrices_equal_the_recorded_ones(grotto, circuit):
    assert our_figures(grotto, circuit) == RECORDED[circuit]


@pytest.fixture
def has_upstreams_witness(upstream, write_witness, tmp_path):
    def compare(request, partition=0):
        ours, theirs = tmp_path / "ours", tmp_path / "theirs"
        write_witness(request, partition, ours)
        upstream("witness", request, "--partition", partition, "-o", theirs)
        is_equal = ours.stat().st_size > 0 and filecmp.cmp(ours, theirs, shallow=False)
        ours.unlink()
        theirs.unlink()
        return is_equal

    return compare


@pytest.mark.parametrize("which", REAL, ids=str)
def test_witness_of_a_real_sector_equals_upstreams(has_upstreams_witness, real, which):
    assert has_upstreams_witness(real(*which))


@pytest.mark.parametrize("name", ["2KiB-lotus-bench.json", "512MiB-c2-input.json"])
def test_witness_of_a_public_c1_equals_upstreams(has_upstreams_witness, public_data, name):
    assert has_upstreams_witness(public_data / "c1" / name)


@pytest.mark.parametrize("circuit, partition", [("snap-8m", 3), ("winning-64g", 0)])
def test_witness_of_a_sample_equals_upstreams(has_upstreams_witness, sample, circuit, partition):
    assert has_upstreams_witness(sample(circuit), partition)


@pytest.mark.parametrize("circuit", RECORDED)
def test_upstreams_vanilla_verifier_accepts_our_sample(upstream, sample, circuit):
    few = ["--sectors", 20] if circuit in ("wpost-32g", "wpost-64g") else []
    upstream("check-vanilla", sample(circuit, *few))


def test_upstreams_vanilla_verifier_accepts_samples_of_older_types(upstream, sample):
    upstream("check-vanilla", sample("porep-32g", "--registered-proof", 3))
    window = [sample("wpost-8m", "--registered-proof", 6, "--partition", k) for k in (0, 1)]
    upstream("check-vanilla", *window)


@pytest.fixture
def prove_for_upstream(upstream, tmp_path):
    """Proves the requests and has upstream verify them together, with the prover's keys."""

    def prove(prover, *requests, flags=()):
        pairs = []
        for request in requests:
            proof = tmp_path / f"{request.stem}.proof"
            prover("prove", request, "-o", proof, *flags)
            prover("verify", request, proof, *flags)
            pairs += [request, proof]
        upstream.with_keys(prover.keys)("verify", *pairs, *flags)
        return proof

    return prove


@slow
@pytest.mark.parametrize("kind, number", [("seal", 0), ("seal", 5), ("seal", 10), ("update", 0)])
def test_upstream_accepts_our_sealing_proof(grotto, real, prove_for_upstream, kind, number):
    prove_for_upstream(grotto, real(kind, number))


@pytest.mark.parametrize("number", [5, 10])
def test_upstream_accepts_a_full_and_a_short_window_partition(
    grotto, real, prove_for_upstream, number
):
    prove_for_upstream(grotto, real("window", number, 0), real("window", number, 1))


def test_upstream_accepts_our_winning_post_and_no_other(
    grotto, upstream, real, sample, prove_for_upstream
):
    proof = prove_for_upstream(grotto, real("winning", 0))
    upstream.refusal("verify", sample("winning-2k"), proof)


def test_upstream_accepts_sectors_sent_out_of_order_and_twice(grotto, upstream, real, tmp_path):
    original = real("window", 5)
    request = json.loads(original.read_text())
    first, second = request["vanillaProofs"]
    request["vanillaProofs"] = [second, first, second]
    (tmp_path / "shuffled.json").write_text(json.dumps(request))
    grotto("prove", tmp_path / "shuffled.json", "-o", tmp_path / "proof")
    upstream("verify", original, tmp_path / "proof")


@pytest.mark.parametrize("which", [("window", 10), pytest.param(("seal", 5), marks=slow)], ids=str)
def test_upstream_proves_with_our_parameters(grotto, upstream, real, tmp_path, which):
    upstream("prove", real(*which), "-o", tmp_path / "proof")
    grotto("verify", real(*which), tmp_path / "proof")


@pytest.mark.parametrize(
    "circuit, which",
    [("wpost-2k", ("window", 10)), pytest.param("porep-2k", ("seal", 5), marks=slow)],
    ids=["wpost", "porep"],
)
def test_we_prove_with_bellpersons_parameters(
    grotto, upstreams_keys, real, prove_for_upstream, circuit, which
):
    prove_for_upstream(grotto.with_keys(upstreams_keys(circuit)), real(*which))


@slow
def test_the_public_lotus_bench_file_proves(grotto, public_data, prove_for_upstream):
    prove_for_upstream(grotto, public_data / "c1/2KiB-lotus-bench.json", flags=["--miner-id", 1001])


@slow
def test_8_mib_porep(grotto, real, prove_for_upstream, tmp_path):
    prover = grotto.with_keys(tmp_path)
    prover("params", "generate", "porep-8m")
    prove_for_upstream(prover, real("seal", 6))


@slow
def test_the_public_512_mib_files_prove(
    grotto, upstream, public_data, prove_for_upstream, tmp_path
):
    prover = grotto.with_keys(tmp_path)
    (tmp_path / "derived").mkdir()
    derived = ["--derived-dir", tmp_path / "derived"]
    prover("params", "generate", "porep-512m", "--derived", *derived)
    request, proof = public_data / "c1/512MiB-c2-input.json", tmp_path / "derived.proof"
    prove_for_upstream(prover, request)

    report = json.loads(prover("prove", request, "-o", proof, *derived, "--json"))
    assert report["key_form"] == "derived"
    upstream.with_keys(tmp_path)("verify", request, proof)

    # Upstream no longer reads the four-limb form.
    limbs = public_data / "c1/512MiB-c2-input-limbs.json"
    prover("prove", limbs, "-o", tmp_path / "limbs.proof")
    prover("verify", limbs, tmp_path / "limbs.proof")


def test_the_public_four_limb_file_gives_a_witness(write_witness, public_data, tmp_path):
    write_witness(public_data / "c1/512MiB-c2-input-limbs.json", 0, tmp_path / "witness")
    variables = RECORDED["porep-512m"]["inputs"] + RECORDED["porep-512m"]["aux"]
    assert (tmp_path / "witness").stat().st_size == 32 * variables


def test_the_public_32_gib_window_sector_decodes(grotto, upstream, public_data, tmp_path):
    vanilla = (public_data / "post/32GiB-window-vanilla.bin").read_bytes()
    request = tmp_path / "request.json"
    request.write_text(
        json.dumps(
            {
                "proofKind": "WINDOW_POST_PARTITION",
                "registeredProof": "8",
                "minerId": "1000",
                "randomness": base64.b64encode(bytes(32)).decode(),
                "vanillaProofs": [base64.b64encode(vanilla).decode()],
            }
        )
    )
    upstream("check-vanilla", request)
    # Proving it takes a GPU. Asking for its key shows that the challenges and shape were accepted.
    assert "params fetch wpost-32g" in grotto.refusal("verify", request, request)
