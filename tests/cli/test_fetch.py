"""`grotto params fetch`, against a local server."""

import fcntl
import json
import ssl
import subprocess
import time

import pytest
from gateway import Gateway


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "new" / "keys"


@pytest.fixture
def fetch(grotto, gateway, folder):
    """The command line."""
    arguments = ["params", "fetch", "wpost-2k", "--json", "--manifest", gateway.manifest]
    return [grotto.path, *arguments, "--params-dir", folder]


def results(command):
    return [file["result"] for file in json.loads(subprocess.check_output(command))]


def refusal(command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1, result.stdout
    return result.stderr


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_fetched_files_prove_and_are_never_touched_again(
    fetch, gateway, folder, grotto, upstream, sample, tmp_path
):
    assert results(fetch) == ["fetched", "fetched"]
    assert contents(folder) == gateway.files
    request = sample("wpost-2k")
    grotto.with_keys(folder)("prove", request, "-o", tmp_path / "proof")
    upstream.with_keys(folder)("verify", request, tmp_path / "proof")

    def stamps():
        return [path.stat().st_ctime_ns for path in (folder, *sorted(folder.iterdir()))]

    before = stamps()
    assert results(fetch) == ["present", "present"]
    assert stamps() == before and gateway.starts == [0, 0]


def test_only_a_damaged_file_is_replaced_and_only_by_a_good_one(fetch, gateway, folder):
    results(fetch)
    next(folder.glob("*.vk")).write_bytes(b"cut short")
    damaged, bodies = contents(folder), gateway.bodies

    gateway.bodies = dict.fromkeys(bodies, b"<html>Sign in to use this network</html>")
    assert "does not have the digest" in refusal(fetch)
    assert contents(folder) == damaged

    gateway.bodies = bodies
    assert results(fetch) == ["replaced", "present"]
    assert contents(folder) == gateway.files


def test_broken_connections_and_a_busy_gateway_lose_no_byte(fetch, gateway, folder):
    gateway.most_bytes, gateway.errors = 2_000_000, [503]
    results(fetch)
    assert contents(folder) == gateway.files
    size = max(map(len, gateway.files.values()))
    assert gateway.starts == [0, 0, *range(0, size, 2_000_000)]


def test_a_killed_download_has_no_name_and_is_resumed(fetch, gateway, folder):
    gateway.most_bytes = 1_000_000
    gateway.may_hang_up.clear()
    with subprocess.Popen(fetch) as process:
        while [part.stat().st_size for part in folder.glob("*.params.part")] != [1_000_000]:
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not list(folder.glob("*.params"))

    gateway.most_bytes = None
    assert results(fetch) == ["present", "fetched"]
    assert contents(folder) == gateway.files and gateway.starts == [0, 0, 1_000_000]


@pytest.mark.parametrize("honours_ranges", [True, False])
@pytest.mark.parametrize("left", ["whole", "damaged", "too long"])
def test_whatever_an_earlier_run_left(fetch, gateway, folder, left, honours_ranges):
    gateway.honours_ranges = honours_ranges
    folder.mkdir(parents=True)
    for name, body in gateway.files.items():
        part = {"whole": body, "damaged": bytes(100), "too long": body + b"more"}[left]
        (folder / f"{name}.part").write_bytes(part)
    assert results(fetch) == ["fetched", "fetched"]
    assert contents(folder) == gateway.files


def test_free_space_is_checked_before_anything_is_written(fetch, gateway, folder):
    gateway.stated_length = 1 << 60
    message = refusal(fetch)
    assert str(folder) in message and "is free" in message
    assert not any(contents(folder).values())


def test_it_waits_for_another_programs_download_and_uses_its_result(fetch, gateway, folder):
    folder.mkdir(parents=True)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (folder / "fetch.lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        process = subprocess.Popen(fetch, **pipes)
        assert "Waiting for another program" in process.stderr.readline()
        for name, body in gateway.files.items():
            (folder / name).write_bytes(body)
        (folder / "fetch.lock").unlink()
    output, _ = process.communicate()
    assert [file["result"] for file in json.loads(output)] == ["present", "present"]
    assert contents(folder) == gateway.files and not gateway.starts


def test_a_redirect_and_a_gateway_without_its_last_slash(fetch, gateway, monkeypatch):
    monkeypatch.setenv("IPFS_GATEWAY", gateway.url.replace("ipfs/", "moved"))
    assert results(fetch) == ["fetched", "fetched"]


def test_the_official_cids_are_asked_for_unless_there_is_a_manifest(grotto, gateway, folder):
    message = grotto.with_keys(folder).refusal("params", "fetch", "32GiB")
    # This is winning-32g's .vk in Filecoin's parameters.json.
    assert gateway.url + "QmZCvxKcKP97vDAk8Nxs9R1fWtqpjQrAhhfXPoCi1nkDoF" in message
    assert "404" in message and "IPFS_GATEWAY" in message and len(gateway.starts) == 1


def test_a_gateways_certificate_must_be_trusted(fetch, gateway, grotto, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ed25519 -noenc -subj /CN=test -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.check_call([*make.split(), *names])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Gateway([grotto.keys / name for name in gateway.files], gateway.manifest, tls) as secure:
        monkeypatch.setenv("IPFS_GATEWAY", secure.url)
        assert "certificate" in refusal(fetch)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert results(fetch) == ["fetched", "fetched"]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [("Qm", "../Qm", "is not a CID"), ("0170db1f", "0", "has no key"), ("2048", "2048,", "line 6")],
)
def test_a_bad_manifest_is_refused_before_any_request(fetch, gateway, old, new, fault):
    gateway.manifest.write_text(gateway.manifest.read_text().replace(old, new))
    assert fault in refusal(fetch) and not gateway.starts
