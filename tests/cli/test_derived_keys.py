"""Derived keys, as an operator meets them. Those in DERIVED were made from the trapdoor."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import BUILD, Program

slow = pytest.mark.slow
DERIVED = BUILD / "test-keys/derived"


@pytest.fixture
def snap_file(grotto, tmp_path) -> Path:
    """A copy of snap-2k's derived key, alone in its folder."""
    folder = tmp_path / "derived"
    folder.mkdir()
    return Path(shutil.copy(next(DERIVED.glob("*sector-update*.derived")), folder))


def flip_a_bit(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 2]))


def doctor_says(grotto, folder):
    flags = ["--cpu", "--dev-params", "--no-proofs", "--json", "--derived-dir", folder]
    findings = json.loads(grotto("doctor", "snap-2k", *flags))["findings"]
    return [f"{f['level']}: {f['text']}" for f in findings if f["subject"] == "snap-2k"]


@pytest.mark.parametrize("which", [("seal", 5), pytest.param(("update", 0), marks=slow)], ids=str)
def test_both_forms_give_the_same_bytes_and_upstream_accepts_them(
    grotto, upstream, real, tmp_path, which
):
    compare = Program(BUILD / "bin/compare_key_forms", grotto.keys)
    compare(real(*which), tmp_path / "proof", grotto.keys, DERIVED)
    upstream("verify", real(*which), tmp_path / "proof")


@slow
@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="deriving takes hours without a GPU")
def test_a_key_that_upstream_generated_is_derived(grotto, upstream, upstreams_keys, real, tmp_path):
    keys = upstreams_keys("porep-2k")
    grotto.with_keys(keys)("params", "derive", "porep-2k", "--derived-dir", tmp_path)
    compare = Program(BUILD / "bin/compare_key_forms", keys)
    compare(real("seal", 5), tmp_path / "proof", keys, tmp_path)
    upstream.with_keys(keys)("verify", real("seal", 5), tmp_path / "proof")


@slow
def test_the_public_lotus_bench_file_proves(grotto, upstream, public_data, tmp_path):
    pair = [public_data / "c1/2KiB-lotus-bench.json", tmp_path / "proof"]
    flags = ["--miner-id", 1001, "--derived-dir", DERIVED, "--json"]
    assert json.loads(grotto("prove", pair[0], "-o", pair[1], *flags))["key_form"] == "derived"
    upstream("verify", *pair, "--miner-id", 1001)


@slow
def test_a_damaged_file_is_named_and_the_plain_key_proves(grotto, sample, snap_file, tmp_path):
    flip_a_bit(snap_file, snap_file.stat().st_size // 2)
    flags = ["-o", tmp_path / "proof", "--derived-dir", snap_file.parent, "--json"]
    result = grotto.run("prove", sample("snap-2k"), *flags)
    assert json.loads(result.stdout)["key_form"] == "plain"
    (warning,) = [line for line in result.stderr.splitlines() if str(snap_file) in line]
    assert warning.startswith("warning: ") and "checksum" in warning


def test_a_post_is_proved_with_the_plain_key_and_has_no_other(grotto, sample, tmp_path):
    flags = ["-o", tmp_path / "proof", "--derived-dir", DERIVED, "--json"]
    assert json.loads(grotto("prove", sample("wpost-2k"), *flags))["key_form"] == "plain"
    assert "no derived key" in grotto.refusal("params", "derive", "wpost-2k")


def test_check_reads_the_derived_key_too(grotto, snap_file):
    check = ["params", "check", "snap-2k", "--derived-dir", snap_file.parent, "--json"]
    flip_a_bit(snap_file, snap_file.stat().st_size - 1)
    result = grotto.run(*check)
    (report,) = json.loads(result.stdout)
    assert result.returncode == 1 and report["ok"] and not report["derived"]["ok"]
    assert str(snap_file) in result.stderr


def test_the_doctor_says_which_form_is_used_and_why(grotto, snap_file):
    def finding(*parts):
        lines = doctor_says(grotto, snap_file.parent)
        assert any(all(part in line for part in parts) for line in lines), lines

    finding("ok: it is proved with the derived key", str(snap_file))
    flip_a_bit(snap_file, 8)
    finding("warning: ", str(snap_file), "a newer Grotto", "the plain snap-2k key is used")
    shutil.copy(next(DERIVED.glob("*stacked*.derived")), snap_file)
    finding("warning: ", str(snap_file), "another circuit")
    snap_file.unlink()
    finding("ok: a derived key would save", "of disk", "grotto params derive snap-2k")


def test_the_plan_says_what_deriving_gains_and_costs(grotto):
    def plan(*flags):
        limits = ["--vram-limit", "15GiB", "--memory-limit", "52GiB", "--json"]
        return json.loads(grotto("plan", "snap-32g", *limits, *flags))

    plain, derived = plan(), plan("--derived")
    assert (plain["key_form"], derived["key_form"]) == ("plain", "derived")
    assert plain["deriving"]["peak_disk_bytes"] > plain["deriving"]["file_bytes"] > 0
    # The rows that only pad the domain have no base to move.
    assert derived["bus_bytes_per_partition"] < 0.62 * plain["bus_bytes_per_partition"]


def test_deriving_refuses_before_it_starts(grotto, snap_file, tmp_path):
    derive = ["params", "derive", "snap-2k", "--cpu", "--derived-dir"]
    assert "already exists" in grotto.refusal(*derive, snap_file.parent)
    assert "--derived-dir names another folder" in grotto.refusal(*derive, snap_file / "below")
    scratch = ["--scratch-dir", snap_file / "below"]
    assert "--scratch-dir names another folder" in grotto.refusal(*derive, tmp_path, *scratch)
    assert "--memory-limit" in grotto.refusal(*derive, tmp_path, "--memory-limit", "100MiB")
