"""`grotto doctor`, on a sound set-up and on each thing that it should find."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

WPOST_2K = "*-0170db1f*.params"
ON_CPU = ("--cpu", "--dev-params")


@pytest.fixture
def key(grotto, tmp_path) -> Path:
    """A copy of the wpost-2k key, alone in its folder."""
    return Path(shutil.copy(next(grotto.keys.glob(WPOST_2K)), tmp_path))


def examine(grotto, key: Path, *flags: str, config: str = "") -> list[dict]:
    path = key.parent / "grotto.toml"
    path.write_text(config)
    result = grotto.run("doctor", "--json", "--config", path, "--params-dir", key.parent, *flags)
    report = json.loads(result.stdout)
    assert report["ok"] == (not at_level("problem", report["findings"]))
    assert result.returncode == (0 if report["ok"] else 1)
    return report["findings"]


def at_level(level: str, findings: list[dict]) -> list[str]:
    return [f"{f['subject']}: {f['text']} -> {f['fix']}" for f in findings if f["level"] == level]


def assert_one_problem(findings: list[dict], *parts: str) -> None:
    (problem,) = at_level("problem", findings)
    assert not problem.endswith("-> None")
    for part in parts:
        assert part in problem


def test_a_sound_set_up_proves_each_key_found(grotto, key):
    text = grotto.with_keys(key.parent)("doctor", *ON_CPU)
    assert "wpost-2k      a sample was proved on the CPU and verified" in text
    assert "the chain rejects their proofs" in text
    assert text.endswith("No problems were found.\n")


def test_a_lack_of_gpus_is_a_problem_with_a_reason(grotto, key, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    findings = examine(grotto, key, "--dev-params", "--no-proofs")
    assert_one_problem(findings, "driver: ", "--cpu")
    (problem,) = at_level("problem", findings)
    assert "built without CUDA" in problem or "NVIDIA driver" in problem


@pytest.mark.parametrize(
    ("config", "parts"),
    [
        ('memory.total_budget = "lots"', ["config: ", "memory.total_budget"]),
        ('memory.total_budget = "16MiB"', ["wpost-2k: ", "of host memory", "raise memory.total"]),
        ('srs.preload = ["porep-32g"]', ["porep-32g: ", "missing"]),
        (
            'tls = { listen = "127.0.0.1:0", cert = "no.crt", key = "no.key", token_file = "no" }',
            ["config: ", "no.crt"],
        ),
    ],
)
def test_a_setting_that_cannot_work(grotto, key, config, parts):
    assert_one_problem(examine(grotto, key, *ON_CPU, "--no-proofs", config=config), *parts)


def test_warnings_do_not_fail_it(grotto, key):
    config = 'colour = 1\ndaemon.listen = "0.0.0.0:9820"\nmemory.total_budget = "100TB"'
    findings = examine(grotto, key, *ON_CPU, "--no-proofs", config=config)
    assert not at_level("problem", findings)
    assert "sample" not in str(findings)
    for part in ('"colour" is unknown', "anyone who can reach", "leaves no margin"):
        assert part in "\n".join(at_level("warning", findings))


KEY_FOLDER = "var/tmp/filecoin-proof-parameters"
OUR_RULE = (Path(__file__).parents[2] / "deploy/grotto.tmpfiles.conf").read_text()
AGED = "q /var/tmp 1777 - - m:30d\n"


@pytest.mark.skipif(not shutil.which("systemd-tmpfiles"), reason="it needs systemd")
@pytest.mark.parametrize(
    ("rules", "is_deleted"),
    [
        (AGED, True),
        (AGED + OUR_RULE, False),
        ("#" + AGED, False),
        ("q /var/tmp 1777 - - -", False),
        (AGED + 'x "/var/tmp/filecoin-*"', False),
        (AGED + "x /var/tmp/filecoin", True),
        (AGED + f"d /{KEY_FOLDER}", False),
        (f"q /var/tmp 1777 - - 0\nX /{KEY_FOLDER}", True),
    ],
)
def test_it_warns_just_when_systemd_would_delete_the_keys(
    grotto, key, tmp_path, monkeypatch, rules, is_deleted
):
    (tmp_path / KEY_FOLDER).mkdir(parents=True)
    key = key.rename(tmp_path / KEY_FOLDER / key.name)
    os.utime(key, (0, 0))
    (tmp_path / "rules.conf").write_text(rules.replace("/var/tmp", f"{tmp_path}/var/tmp") + "\n")
    # The doctor is shown these rules in place of the machine's, and systemd then follows them.
    cleaner = tmp_path / "systemd-tmpfiles"
    cleaner.write_text(f'#!/bin/sh\nexec /bin/cat "{tmp_path}/rules.conf"\n')
    cleaner.chmod(0o755)
    clean = [shutil.which("systemd-tmpfiles"), "--clean", tmp_path / "rules.conf"]
    monkeypatch.setenv("PATH", str(tmp_path))

    warnings = at_level("warning", examine(grotto, key, *ON_CPU, "--no-proofs"))
    subprocess.check_call(clean)
    assert key.exists() != is_deleted
    assert any(f'`x "{key.parent}"`' in warning for warning in warnings) == is_deleted


def test_no_keys(grotto, key):
    key.unlink()
    assert_one_problem(examine(grotto, key, *ON_CPU), "keys: ", "--params-dir")


def test_a_key_that_is_not_official(grotto, key):
    assert_one_problem(examine(grotto, key, "--cpu"), "not the official wpost-2k key")


def test_a_truncated_key(grotto, key):
    key.write_bytes(key.read_bytes()[:-1000])
    assert_one_problem(examine(grotto, key, *ON_CPU), key.name, "truncated")


def test_a_missing_key_does_not_hide_the_next(grotto, key):
    findings = examine(grotto, key, "snap-2k", "wpost-2k", *ON_CPU, "--no-proofs")
    assert_one_problem(findings, "snap-2k: ", "missing")
    assert any(line.startswith("wpost-2k: ") for line in at_level("ok", findings))


def test_damage_that_only_a_proof_shows(grotto, key):
    contents = key.read_bytes()
    h = 3076 + 4  # After the verifying key and a count.
    first, second = contents[h : h + 96], contents[h + 96 : h + 192]
    key.write_bytes(contents[:h] + second + first + contents[h + 192 :])
    assert not at_level("problem", examine(grotto, key, *ON_CPU, "--no-proofs"))
    assert_one_problem(examine(grotto, key, *ON_CPU), "failed its check", "params check wpost-2k")


def test_the_report_has_each_keys_result_and_no_secret(grotto, key, monkeypatch):
    monkeypatch.chdir(key.parent)
    monkeypatch.setenv("MINER_API_INFO", "SECRET:/ip4/127.0.0.1/tcp/1/http")
    config = 'daemon.listen = "127.9.8.7:1234"\nsrs.preload = ["snap-2k"]\nSECRET = 1'
    examine(grotto, key, *ON_CPU, "--report", config=config)
    text = Path("grotto-report.json").read_text()
    for secret in ("SECRET", "127.", key.parent.name, "/tmp"):
        assert secret not in text

    report = json.loads(text)
    assert report["problems"] == 1 and "missing" in report["keys"]["snap-2k"]["fault"]
    assert report["machine"].keys() >= {"cpu", "driver", "cuda", "cards"}
    assert report["keys"]["wpost-2k"]["official"] is False
    (proof,) = report["keys"]["wpost-2k"]["proofs"]
    assert proof["verified"] and proof["total_seconds"] >= proof["device_seconds"] > 0


def test_a_report_that_cannot_be_written_is_refused_before_the_work(grotto, tmp_path):
    result = grotto.run("doctor", "--report", "-o", tmp_path / "absent" / "report.json")
    assert (result.returncode, result.stdout) == (1, "") and "cannot create" in result.stderr
