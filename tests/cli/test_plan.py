"""`grotto plan`: how fast a described machine would be, and what limits it."""

import json

import pytest


@pytest.fixture
def plan(grotto):
    return lambda *flags: json.loads(grotto("plan", *flags, "--json"))


@pytest.mark.parametrize(
    "flags, limit",
    [
        (["--disk-rate", "3GB/s"], "GPU"),
        (["--disk-rate", "150MB/s"], "disk"),
        (["--disk-rate", "3GB/s", "--bus-rate", "3GB/s"], "bus"),
    ],
)
def test_it_names_what_limits_a_proof(plan, flags, limit):
    card = ["--vram-limit", "10GiB", "--memory-limit", "16GiB"]
    empty, with_data = plan("porep-32g", "--derived", *card, *flags)["expected"]
    assert empty["limited_by"] == limit
    assert empty["sustained_seconds"] <= with_data["sustained_seconds"]
    assert empty["sustained_seconds"] < empty["alone_seconds"]


def test_with_no_circuit_it_times_every_kind_and_names_those_that_do_not_fit(grotto, plan):
    card = ["--vram-limit", "6GiB", "--memory-limit", "16GiB"]
    plans = {each["circuit"]: each for each in plan(*card)["plans"]}
    assert list(plans) == ["porep-32g", "snap-32g", "wpost-32g", "winning-32g"]
    assert "GiB of GPU memory" in plans["porep-32g"]["error"]
    assert 0 < plans["winning-32g"]["expected"][0]["alone_seconds"] < 1
    assert "(assumed)" in grotto("plan", *card)


def test_it_follows_a_fixed_kind_of_addition(plan, tmp_path):
    def seconds(additions):
        config = tmp_path / "grotto.toml"
        config.write_text(f'gpus.additions = "{additions}"')
        card = ["--config", config, "--vram-limit", "80GiB", "--arch", "90"]
        return plan("porep-32g", "--derived", *card)["expected"][0]["sustained_seconds"]

    assert seconds("auto") == seconds("affine") < seconds("xyzz")


def test_it_takes_the_daemons_budgets_keys_and_disk(grotto, plan, tmp_path):
    config = tmp_path / "grotto.toml"
    config.write_text(
        f'srs.param_cache = "{grotto.keys}"\nsrs.derived_dir = "{grotto.keys.parent}/derived"\n'
        'gpus.vram_limit = "1400MiB"\n'
    )
    porep, *_ = plan("--config", config, "--arch", "86")["plans"]
    assert (porep["circuit"], porep["key_form"]) == ("porep-2k", "derived")
    assert 0 < porep["key_bytes"] + porep["workspace_bytes"] < 1400 << 20
    assert (porep["disk"]["is_assumed"], porep["bus"]["is_assumed"]) == (False, True)


def test_a_rate_with_no_unit_is_refused(grotto):
    result = grotto.run("plan", "--vram-limit", "8G", "--bus-rate", "24")
    assert result.returncode == 2 and "less than 1MiB/s" in result.stderr
