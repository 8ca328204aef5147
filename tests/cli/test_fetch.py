"""`grotto params fetch`, against a local server."""

import fcntl
import json
import os
import ssl
import stat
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
    kill_in_mid_download(fetch, gateway, folder)
    assert not list(folder.glob("*.params"))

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


def params_of(gateway):
    return next((name, body) for name, body in gateway.files.items() if name.endswith(".params"))


def begin(gateway, folder, ending, size=3_000_000):
    """Leaves the start of the .params file under this ending, and returns its path and bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    name, body = params_of(gateway)
    (folder / (name + ending)).write_bytes(body[:size])
    return folder / (name + ending), body[:size]


def reply(status, body, first=None, total=None):
    ranged = {"Content-Range": f"bytes {first}-{first + len(body) - 1}/{total}"} if total else {}
    return status, {"Content-Length": len(body), **ranged}, body


BAD_REPLIES = {
    "page": lambda body, start: reply(200, b"<html>Try later</html>"),
    "page of unstated length": lambda body, start: (200, {}, b"<html>Try later</html>"),
    "nothing": lambda body, start: reply(200, b""),
    "start only": lambda body, start: reply(200, body[:1000]),
    "another file": lambda body, start: reply(200, bytes(len(body))),
    "wrong bytes": lambda body, start: reply(206, bytes(len(body) - start), start, len(body)),
    "no such range": lambda body, start: reply(416, b""),
}


@pytest.mark.parametrize("ending", ["", ".part"], ids=["Lotus's", "ours"])
@pytest.mark.parametrize("bad", BAD_REPLIES)
def test_a_bad_reply_costs_no_good_byte(fetch, gateway, folder, ending, bad):
    path, begun = begin(gateway, folder, ending)
    gateway.replies = [BAD_REPLIES[bad]] * 9
    assert gateway.url in refusal(fetch)
    assert path.read_bytes() == begun

    gateway.replies, gateway.starts = [], []
    assert results(fetch) == ["present", "fetched"]
    assert contents(folder) == gateway.files and gateway.starts == [len(begun)]


@pytest.mark.parametrize(
    "odd",
    [
        BAD_REPLIES["page"],
        lambda body, start: reply(202, b"Queued"),
        lambda body, start: reply(206, body[start + 5 :], start + 5, len(body)),
        lambda body, start: reply(206, body[start - 5 : start + 5], start - 5, len(body)),
    ],
    ids=["page", "accepted", "later range", "earlier and shorter range"],
)
def test_one_odd_reply_does_not_restart_the_download(fetch, gateway, folder, odd):
    _, begun = begin(gateway, folder, ".part")
    gateway.replies = [odd]
    results(fetch)
    assert contents(folder) == gateway.files and min(gateway.starts[1:]) == len(begun)


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_download_that_lotus_began_is_continued(fetch, gateway, folder, honours_ranges):
    path, begun = begin(gateway, folder, "")
    inode, gateway.honours_ranges = path.stat().st_ino, honours_ranges
    assert results(fetch) == ["fetched", "fetched"]
    assert contents(folder) == gateway.files and path.stat().st_ino == inode
    assert gateway.starts == [0, len(begun) if honours_ranges else 0]


@pytest.mark.parametrize("size", [3_000_000, None], ids=["short", "full size"])
def test_damaged_copies_under_every_name_give_way_to_a_sound_one(fetch, gateway, folder, size):
    for ending, length in (("", size), (".part", 2_000_000), (".2.part", 1_000_000)):
        path, begun = begin(gateway, folder, ending, length)
        path.write_bytes(begun[:-1000] + bytes(1000))
    assert results(fetch) == ["fetched", "replaced"]
    assert contents(folder) == gateway.files


def test_a_longer_bad_copy_does_not_hide_the_one_that_lotus_began(fetch, gateway, folder):
    _, begun = begin(gateway, folder, "", 1_000_000)
    begin(gateway, folder, ".part")[0].write_bytes(bytes(2_000_000))
    results(fetch)
    assert contents(folder) == gateway.files and gateway.starts == [0, 2_000_000, len(begun)]


def test_a_page_after_a_broken_connection_costs_no_byte(fetch, gateway, folder):
    def broken(body, _):
        return 200, {"Content-Length": len(body)}, body[:1_000_000]

    gateway.replies = [broken, *[BAD_REPLIES["page"]] * 9]
    refusal(fetch)
    name, body = params_of(gateway)
    assert (folder / f"{name}.part").read_bytes() == body[:1_000_000]


@pytest.fixture
def second(grotto, gateway):
    with Gateway([grotto.keys / name for name in gateway.files], gateway.manifest) as server:
        yield server


def test_gateways_are_tried_in_turn_and_the_one_that_works_is_kept(fetch, gateway, second, folder):
    gateway.bodies = {}
    assert results([*fetch, "--gateways", f"{gateway.url},{second.url}"]) == ["fetched", "fetched"]
    assert contents(folder) == second.files and (gateway.starts, second.starts) == ([0], [0, 0])


def test_the_next_gateway_goes_on_where_one_stopped(fetch, gateway, second, folder, monkeypatch):
    monkeypatch.setenv("IPFS_GATEWAY", f"{gateway.url}, {second.url}")
    gateway.replies = [lambda body, start: (200, {}, body[:1_000_000])]
    results(fetch)
    assert contents(folder) == gateway.files and second.starts == [1_000_000]


def test_an_error_names_all_that_failed_on_the_way(fetch, gateway, second):
    gateway.errors, second.bodies = [403, 503], {}
    moved = second.url.replace("ipfs", "moved")
    message = refusal([*fetch, "--gateways", f"{gateway.url},{moved}"]).splitlines()[-1]
    for part in (gateway.url, "503", "403", moved, f"redirects to {second.url}", "404"):
        assert part in message


@pytest.mark.slow
def test_a_proxy_that_is_down_is_named(fetch, second, monkeypatch):
    second.shutdown()
    second.server_close()
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("http_proxy", second.url)
    assert "http_proxy names a proxy" in refusal(fetch)


def test_the_default_gateways_are_those_of_lotus_and_curio(grotto):
    text = grotto("params", "fetch", "--help")
    places = [text.index(host) for host in ("chainsafe.dev/ipfs/", "ezpdpz.net", "r2.dev/ipfs/")]
    assert places == sorted(places) and "proofs.filecoin.io" not in text


as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it shows what sudo leaves behind")
MINER = 12345


def kill_in_mid_download(fetch, gateway, folder):
    gateway.most_bytes = 1_000_000
    gateway.may_hang_up.clear()
    with subprocess.Popen(fetch, umask=0o077) as process:
        while [part.stat().st_size for part in folder.glob("*.params.part")] != [1_000_000]:
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    gateway.most_bytes = None


def miner_can_work_in(folder):
    """Takes the lock, adds a file and reads the others, as Lotus does when it starts."""
    script = ": >fetch.lock && echo >another.vk && cat ./* >/dev/null"
    user = {"user": MINER, "group": MINER, "extra_groups": []}
    return (
        subprocess.run(["/bin/sh", "-c", script], cwd=folder, check=False, **user).returncode == 0
    )


@as_root
@pytest.mark.parametrize("exists", [True, False])
def test_root_leaves_a_miners_folder_to_the_miner(fetch, gateway, folder, tmp_path, exists):
    if exists:
        folder.mkdir(parents=True)
    os.chown(folder if exists else tmp_path, MINER, MINER)
    kill_in_mid_download(fetch, gateway, folder)
    assert miner_can_work_in(folder)
    results(fetch)
    for path in (folder, *folder.iterdir()):
        assert path.stat().st_uid == MINER and path.stat().st_mode & 0o006 == 0o004


@as_root
def test_a_miner_that_comes_later_can_use_what_root_made(fetch, gateway, folder, tmp_path):
    tmp_path.chmod(0o1777)  # As /var/tmp is.
    kill_in_mid_download(fetch, gateway, folder)
    assert miner_can_work_in(folder)
    results(fetch)
    assert miner_can_work_in(folder) and folder.stat().st_mode & stat.S_ISVTX
    assert {stat.S_IMODE((folder / name).stat().st_mode) for name in gateway.files} == {0o644}


def test_with_no_folder_named_the_installed_daemons_is_used(grotto, gateway, folder, tmp_path):
    (tmp_path / "etc/grotto").mkdir(parents=True)
    (tmp_path / "etc/grotto/grotto.toml").write_text(f'srs.param_cache = "{folder}"')
    (tmp_path / "var-tmp").mkdir()
    mounts = 'mount --bind "$0/etc" /etc && mount --bind "$0/var-tmp" /var/tmp && exec "$@"'
    installed = ["unshare", "--map-root-user", "--mount", "sh", "-c", mounts, tmp_path]
    if subprocess.run([*installed, "true"], check=False).returncode != 0:
        pytest.skip("a private /etc needs a mount namespace")

    def run(*arguments, variable=""):
        environment = {**os.environ, "FIL_PROOFS_PARAMETER_CACHE": str(variable)}
        command = [*installed, grotto.path, *arguments]
        return subprocess.check_output(command, env=environment, text=True)

    fetch = ["params", "fetch", "wpost-2k", "--manifest", gateway.manifest]
    assert str(folder) in run(*fetch).splitlines()[0]
    assert contents(folder) == gateway.files
    assert "wpost-2k: ok" in run("params", "check", "--dev-params")
    assert f"read from {folder}" in run("doctor", "--cpu", "--dev-params", "--no-proofs")
    run(*fetch, variable=tmp_path / "named")
    assert contents(tmp_path / "named") == gateway.files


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
