"""Each way to get Grotto, tried outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, Program

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
GLIBC = {"libc.so.6", "libm.so.6"}


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("scripts/package.sh", BUILD, folder, cwd=ROOT)
    return folder


@pytest.fixture
def proves(upstream, tmp_path, monkeypatch):
    """Has the program make its own key and sample, so it can use nothing of the checkout's."""
    monkeypatch.chdir(tmp_path)

    def check(path):
        program = Program(path, tmp_path / "keys", ["--dev-params"])
        program("params", "generate", "winning-2k")
        program("sample", "winning-2k", "-o", "request.json")
        program("prove", "request.json", "-o", "proof")
        program("verify", "request.json", "proof")
        upstream.with_keys(program.keys)("verify", "request.json", "proof")

    return check


def check_common_files(prefix):
    assert os.listdir(prefix / "bin") == ["grotto"]
    assert "batch" in run(prefix / "libexec/grotto/cuzk-bench", "--help")
    for name in ("cuzk", "cuzk-daemon"):
        assert "--listen" in run(prefix / "libexec/grotto" / name, "--help")
    assert "Supranational" in (prefix / "share/doc/grotto/licences/blst").read_text()


def test_the_tarball_runs_from_anywhere_with_only_glibc(packages, proves, tmp_path):
    run("tar", "-xf", *packages.glob("*.tar.gz"), "-C", tmp_path)
    prefix = next(tmp_path.glob("grotto-*")).rename(tmp_path / "moved here")
    (tmp_path / "grotto").symlink_to(prefix / "bin/grotto")

    libraries = dict(re.findall(r"(\S+) => (.*)", run("ldd", prefix / "bin/grotto")))
    assert {name for name, path in libraries.items() if not path.startswith(str(prefix))} == GLIBC
    proves(tmp_path / "grotto")
    check_common_files(prefix)
    licences = prefix / "share/doc/grotto/licences"
    assert "Source package: grpc " in next(licences.glob("libgrpc++*")).read_text()
    assert (licences / "common-licenses/GPL-3").is_file()


def test_the_deb_installs_serves_and_is_purged(packages, proves, tmp_path):
    (deb,) = packages.glob("*.deb")
    assert "libgrpc++" in run("dpkg-deb", "--field", deb, "Depends")
    run("apt-get", "install", "--simulate", deb)

    # Into a folder, which has the machine's libraries but no record of them.
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    forced = "--force-depends,not-root,bad-path,script-chrootless"
    dpkg = ["dpkg", f"--root={root}", f"--log={tmp_path}/dpkg.log", forced]
    run(*dpkg, "--install", deb)
    proves(root / "usr/bin/grotto")
    check_common_files(root / "usr")

    config, unit = root / "etc/grotto/grotto.toml", root / "usr/lib/systemd/system/grotto.service"
    edited = re.sub(r":982\d", ":0", config.read_text())
    edited = edited.replace("/var/tmp/filecoin-proof-parameters", str(tmp_path / "keys"))
    config.write_text(edited.replace("winning-32g", "winning-2k"))
    unit.write_text(re.sub(r"(/usr/bin|/etc)/grotto", rf"{root}\g<0>", unit.read_text()))
    serve = re.search(r"ExecStart=(.*)", unit.read_text())[1].split()
    with subprocess.Popen([*serve, "--dev-params"], stderr=subprocess.PIPE, text=True) as daemon:
        preload = next(line for line in daemon.stderr if re.search(" preload(ed)? ", line))
        daemon.kill()
    assert "preloaded winning-2k" in preload

    assert run("systemd-analyze", "verify", "--man=no", unit, stderr=subprocess.STDOUT) == ""
    run("systemd-analyze", "security", "--offline=true", "--threshold=30", unit)  # Of 100.

    run(*dpkg, "--remove", "grotto")
    assert "winning-2k" in config.read_text() and not (root / "usr").exists()
    run(*dpkg, "--purge", "grotto")
    assert not config.exists()


def test_a_clone_builds(proves, tmp_path):
    run("git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone")
    run(tmp_path / "clone/dev", "build")
    shutil.move(tmp_path / "clone/build/bin/grotto", tmp_path)
    shutil.rmtree(tmp_path / "clone")
    proves(tmp_path / "grotto")
