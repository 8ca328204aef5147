"""Each state that a key file, a setting or an input can be in must lead to the right fix."""

import base64
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

NOBODY = 65534


@pytest.fixture
def home(grotto):
    """A folder that any user may enter, with the wpost-2k key in `keys` and a request."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        (folder / "keys").mkdir()
        for path in grotto.keys.glob("*-0170db1f*"):
            shutil.copy(path, folder / "keys")
        grotto("sample", "wpost-2k", "-o", folder / "request.json")
        yield folder


def file_of(home, ending):
    return next((home / "keys").glob(f"*.{ending}"))


def complaints(program, home, **options):
    """What `prove`, `params check` and `doctor` each say, as they fail."""
    for command in (
        ["prove", "request.json", "-o", "proof", "--cpu"],
        ["params", "check"],
        ["doctor", "--cpu", "--no-proofs"],
    ):
        arguments = [program, *command, "--dev-params", "--params-dir", home / "keys"]
        result = subprocess.run(
            arguments, cwd=home, capture_output=True, text=True, check=False, **options
        )
        assert result.returncode == 1, result.stdout
        yield result.stdout + result.stderr


@pytest.mark.parametrize("what", ["folder", "params", "vk"])
def test_what_may_not_be_read_is_named(grotto, home, what):
    forbidden = home / "keys" if what == "folder" else file_of(home, what)
    # Root may read anything, so it plays another user.
    options = {"user": NOBODY} if os.geteuid() == 0 else {}
    forbidden.chmod(0o700 if options else 0)
    for message in complaints(shutil.copy(grotto.path, home), home, **options):
        assert f"{forbidden}: Permission denied" in message and "chmod" in message
        assert "missing" not in message and "fetch" not in message


def replace_with(make):
    def damage(path):
        path.unlink()
        make(path)

    return damage


@pytest.mark.parametrize(
    ("ending", "damage", "fault", "fix"),
    [
        ("vk", lambda path: os.truncate(path, 1000), ".vk: truncated", "remove the .vk"),
        ("vk", lambda path: os.truncate(path, 0), ".vk: truncated", "remove the .vk"),
        ("params", lambda path: os.truncate(path, 0), ".params: truncated", "fetch wpost-2k"),
        ("params", lambda path: os.truncate(path, 9999), ".params: truncated", "fetch wpost-2k"),
        ("params", lambda path: path.write_text("<p>" * 999), "not a Groth16", "fetch wpost-2k"),
        ("params", replace_with(Path.mkdir), "a folder, not a file", "move it"),
        ("params", replace_with(os.mkfifo), "not a regular file", "move it"),
        ("params", replace_with(lambda path: path.symlink_to("gone")), "link to gone", "mount"),
    ],
)
def test_the_file_at_fault_is_named_with_its_fix(grotto, home, ending, damage, fault, fix):
    damage(file_of(home, ending))
    for message in complaints(grotto.path, home):
        assert fault in message and fix in message
        assert "replace" not in message or ending == "params"


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (lambda path: None, "grotto params fetch"),
        (Path.mkdir, "grotto params fetch"),
        (Path.touch, "keys: it is a file, not a folder"),
        (lambda path: path.symlink_to("/unmounted/keys"), "keys: it is a link to /unmounted/keys"),
    ],
)
def test_a_folder_without_keys(grotto, home, make, advice):
    shutil.rmtree(home / "keys")
    make(home / "keys")
    for message in complaints(grotto.path, home):
        assert advice in message and "generate" not in message


def test_generating_into_the_miners_folder_warns_first(grotto, tmp_path):
    program = grotto.with_keys(tmp_path / "shared")
    shared = program.run("params", "generate", "winning-2k")
    assert shared.returncode == 0 and shared.stderr.startswith("warning: Curio and Lotus read")
    # A key that is there is never overwritten, so these fail at once.
    again = program.refusal("params", "generate", "winning-2k", "--params-dir", f"{program.keys}/")
    assert "warning" in again
    apart = grotto.refusal("params", "generate", "winning-2k", "--params-dir", program.keys)
    assert "warning" not in apart


def test_params_check_finds_the_daemons_folder(grotto, home):
    (home / "grotto.toml").write_text(f'srs.param_cache = "{home}/keys"')
    output = grotto("params", "check", "--config", home / "grotto.toml")
    assert output == "wpost-2k: ok, a development key\n"


@pytest.mark.parametrize("name", ["WPoSt-2K", "wpost-2KiB", "wpost-2kb"])
def test_a_circuit_id_as_people_write_it(grotto, name):
    for command in (["circuit"], ["plan", "--vram-limit", "8G"]):
        assert json.loads(grotto(*command, name, "--json"))["circuit"] == "wpost-2k"


def test_a_miner_is_a_number_or_an_id_address(grotto, sample, tmp_path):
    verify = ("verify", sample("porep-2k"), tmp_path / "proof", "--miner-id")
    for miner in ("1001", "f01001", "t01001", "F01001"):
        assert "does not belong to miner 1001 " in grotto.refusal(*verify, miner)
    for miner in ("f1abjxfbp274xpdqcpuaykwkfb43omjotacm2p3za", "f0", "", "1001x"):
        result = grotto.run(*verify, miner)
        assert result.returncode == 2 and "such as 1000 or f01000" in result.stderr


@pytest.mark.parametrize(
    ("variable", "setting"),
    [("BELLMAN_NO_GPU", "gpus.enabled"), ("RAYON_NUM_THREADS", "synthesis.threads")],
)
def test_the_rust_provers_variables_are_answered(grotto, home, monkeypatch, variable, setting):
    monkeypatch.setenv(variable, "1")
    file_of(home, "params").unlink()
    proving, _, doctor = complaints(grotto.path, home)
    for output in (proving, doctor):
        (line,) = (line for line in output.splitlines() if variable in line)
        assert setting in line


def test_wrong_randomness_blames_no_sector(grotto, real, tmp_path):
    request = json.loads(real("window", 10).read_text())
    masked = base64.b64decode(request["randomness"])
    for randomness, advice in (
        (masked[:31] + bytes([masked[31] | 0x40]), "0x3f"),
        (masked[:31] + bytes([masked[31] | 0xC0]), "0x3f"),
        (bytes([masked[0] ^ 1]) + masked[1:], "made for other randomness"),
    ):
        request["randomness"] = base64.b64encode(randomness).decode()
        (tmp_path / "request.json").write_text(json.dumps(request))
        message = grotto.refusal("prove", tmp_path / "request.json", "-o", tmp_path / "proof")
        assert "randomness" in message and advice in message and "sector " not in message


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ('{\n  "proofKind": "WINNING_POST",\n}', "line 3, column 1"),
        ('\ufeff{\r\n"proofKind": 4,\r\n"vanillaProofs": ["AA==",]}', "line 3, column 26"),
        ('{"proofKind": 4\n "minerId": 1}', "line 2, column 2"),
        ('{"proofKind": 4, "vanillaProof": "AA', "line 1, column 37"),
        ('\n\n{"registered_proof": "StackedDrg2KiBV1", "seed": [1, 2,]}', "line 3, column 56"),
    ],
)
def test_malformed_json_has_its_position(grotto, tmp_path, text, position):
    (tmp_path / "request.json").write_bytes(text.encode())
    message = grotto.refusal("prove", tmp_path / "request.json", "-o", tmp_path / "proof")
    assert f"request.json: {position}: " in message
