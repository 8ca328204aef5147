"""Each way to get Grotto, tried outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import Program

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
ENVIRONMENT = ROOT / "build/tools/package/build"
OLD_GLIBC = ENVIRONMENT / "x86_64-conda-linux-gnu/sysroot/lib64"
GLIBC = {f"lib{name}" for name in ("c", "m", "dl", "rt", "pthread", "resolv")}


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def packages():
    if not shutil.which("micromamba"):
        pytest.skip("making the packages needs micromamba")
    run(ROOT / "dev", "package")
    return ROOT / "build/packages"


@pytest.fixture
def prefix(packages, tmp_path):
    run("tar", "-xf", *packages.glob("*.tar.gz"), "-C", tmp_path)
    return next(tmp_path.glob("grotto-*")).rename(tmp_path / "moved here")


def on_old_glibc(program, folder):
    """A script that runs the program under glibc 2.34's loader, with none of this machine's."""
    assert "version 2.34" in run(OLD_GLIBC / "ld-linux-x86-64.so.2", "--version")
    loader = f'"{OLD_GLIBC}/ld-linux-x86-64.so.2" --inhibit-cache --library-path "{OLD_GLIBC}"'
    for line in run(f'{loader} --list "{program}"', shell=True).splitlines():
        assert "=>" not in line or str(OLD_GLIBC) in line or "/../lib/grotto/" in line
    script = folder / "old-grotto"
    script.write_text(f'#!/bin/sh\nexec {loader} "{program}" "$@"\n')
    script.chmod(0o755)
    return script


@pytest.fixture
def proves(upstream, gateway, tmp_path, monkeypatch):
    """Has the program fetch its key and make its sample, away from the checkout."""
    monkeypatch.chdir(tmp_path)

    def check(path):
        program = Program(path, tmp_path / "keys", ["--dev-params"])
        program("params", "fetch", "wpost-2k", "--manifest", gateway.manifest)
        program("sample", "wpost-2k", "-o", "request.json")
        program("prove", "request.json", "-o", "proof")
        program("verify", "request.json", "proof")
        upstream.with_keys(program.keys)("verify", "request.json", "proof")

    return check


def check_common_files(prefix):
    assert os.listdir(prefix / "bin") == ["grotto"]
    assert "batch" in run(prefix / "libexec/grotto/cuzk-bench", "--help")
    for name in ("cuzk", "cuzk-daemon"):
        assert "--listen" in run(prefix / "libexec/grotto" / name, "--help")
    rules = (prefix / "lib/tmpfiles.d/grotto.conf").read_text().splitlines()
    assert "x /var/tmp/filecoin-proof-parameters" in rules
    for name in ("alerts.yml", "grafana-dashboard.json"):
        shipped = prefix / "share/doc/grotto/deploy" / name
        assert shipped.read_text() == (ROOT / "deploy" / name).read_text()
    assert "Supranational" in (prefix / "share/doc/grotto/licences/blst").read_text()


def test_the_tarball_runs_from_anywhere_with_only_an_old_glibc(prefix, proves, tmp_path):
    (tmp_path / "grotto").symlink_to(prefix / "bin/grotto")
    run(tmp_path / "grotto", "--version")
    libraries = re.findall(r"(\w+)\S* => (.*)", run("ldd", prefix / "bin/grotto"))
    assert {name for name, path in libraries if not path.startswith(str(prefix))} <= GLIBC
    proves(on_old_glibc(prefix / "bin/grotto", tmp_path))
    check_common_files(prefix)
    licences = prefix / "share/doc/grotto/licences"
    assert "package: libgrpc 1." in (licences / "libgrpc").read_text()
    assert (licences / "common-licenses/GPL-3").is_file()


def test_nothing_needs_a_later_glibc_or_the_builders_folders(prefix):
    for file in (prefix / "bin/grotto", *(prefix / "lib/grotto").iterdir()):
        minors = re.findall(r"Name: GLIBC_2\.(\d+)", run("readelf", "--version-info", file))
        assert max(map(int, minors), default=0) <= 34, file
        assert str(ROOT).encode() not in file.read_bytes(), file


def test_it_has_code_for_every_card_and_needs_only_cuda_12(prefix, tmp_path):
    def architectures(flag):
        listing = run(ENVIRONMENT / "bin/cuobjdump", flag, prefix / "bin/grotto")
        return set(map(int, re.findall(r"\.sm_(\d+)\.", listing)))

    assert architectures("--list-elf") == {75, 80, 86, 89, 90, 100, 120}
    assert architectures("--list-ptx") == {120}
    Program(prefix / "bin/grotto", tmp_path).refusal("doctor", "-o", tmp_path / "report")
    assert "built with 12.9" in (tmp_path / "report").read_text()


def test_no_kernel_of_a_proof_needs_more_stack_than_is_reserved_on_any_card(prefix):
    tuning = (ROOT / "src/backend/plan/tuning.h").read_text()
    reserved = int(re.search(r"kStackSize = (\d+)", tuning)[1])
    listing = run(ENVIRONMENT / "bin/cuobjdump", "--dump-resource-usage", prefix / "bin/grotto")
    kernels = re.findall(r"Function (\S+):\s+REG:\d+ STACK:(\d+)", listing)
    assert sum("AdvanceSums" in name for name, _ in kernels) == 2 * 7

    # Generating or deriving a key has the card to itself, so the driver may enlarge its stacks.
    for_keys = re.compile("generator_cu|cuda_point_batch_cu")
    too_deep = [name for name, size in kernels if int(size) > reserved]
    assert [name for name in too_deep if not for_keys.search(name)] == []


def test_the_deb_installs_serves_and_is_purged(packages, proves, tmp_path):
    (deb,) = packages.glob("*.deb")
    assert "libc6 (>= 2.34)" in run("dpkg-deb", "--field", deb, "Depends")
    run("apt-get", "install", "--simulate", deb)

    # Into a folder, which has no record of the machine's glibc.
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    forced = "--force-depends,not-root,bad-path,script-chrootless"
    dpkg = ["dpkg", f"--root={root}", f"--log={tmp_path}/dpkg.log", forced]
    run(*dpkg, "--install", deb)
    proves(on_old_glibc(root / "usr/bin/grotto", tmp_path))
    check_common_files(root / "usr")

    config, unit = root / "etc/grotto/grotto.toml", root / "usr/lib/systemd/system/grotto.service"
    edited = re.sub(r":982\d", ":0", config.read_text())
    edited = edited.replace("/var/tmp/filecoin-proof-parameters", str(tmp_path / "keys"))
    config.write_text(edited.replace("winning-32g", "wpost-2k"))
    unit.write_text(re.sub(r"(/usr/bin|/etc)/grotto", rf"{root}\g<0>", unit.read_text()))
    serve = re.search(r"ExecStart=(.*)", unit.read_text())[1].split()
    with subprocess.Popen([*serve, "--dev-params"], stderr=subprocess.PIPE, text=True) as daemon:
        preload = next(line for line in daemon.stderr if re.search(" preload(ed)? ", line))
        daemon.kill()
    assert "preloaded wpost-2k" in preload

    units = (unit, unit.with_suffix(".socket"))
    assert run("systemd-analyze", "verify", "--man=no", *units, stderr=subprocess.STDOUT) == ""
    run("systemd-analyze", "security", "--offline=true", "--threshold=30", unit)  # Of 100.

    run(*dpkg, "--remove", "grotto")
    assert "wpost-2k" in config.read_text() and not (root / "usr").exists()
    run(*dpkg, "--purge", "grotto")
    assert not config.exists()


def test_a_clone_builds(proves, tmp_path):
    run("git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone")
    run(tmp_path / "clone/dev", "build")
    shutil.move(tmp_path / "clone/build/bin/grotto", tmp_path)
    shutil.rmtree(tmp_path / "clone")
    proves(tmp_path / "grotto")
