"""Compose, Kubernetes, systemd and Docker, as far as they can be checked with no container engine."""

import json
import os
import shlex
import shutil
import stat
import subprocess
import sys

import pytest
import typer
import yaml

from clickflock.cli import app
from clickflock.settings.loading import setting_names
from tests.support.needs import ROOT, program

DEPLOY = ROOT / "deploy"
MANIFESTS = sorted(DEPLOY.glob("kubernetes/*.yaml"))
UNIT = (DEPLOY / "systemd" / "clickflock.service").read_text()


def run(*command, check=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def check_usage(args, variables=()):
    """The command line parses, and each variable of ours is a setting."""
    name, *rest = args
    typer.main.get_command(app).commands[name].make_context(name, rest)
    known = {f"CLICKFLOCK_{name.upper().replace('.', '__')}" for name in setting_names()}
    assert {name for name in variables if name.startswith("CLICKFLOCK_")} <= known


@pytest.fixture
def stack(tmp_path):
    shutil.copytree(DEPLOY, tmp_path / "deploy", ignore=shutil.ignore_patterns(".env"))
    return tmp_path / "deploy" / "compose"


def compose(folder, *args, check=True):
    return run(program("docker-compose"), "config", *args, cwd=folder, env={"HOME": folder}, check=check)


def test_compose_refuses_to_start_until_the_secrets_are_made(stack):
    assert "run make-secrets.sh" in compose(stack, "-q", check=False).stderr
    run(stack / "make-secrets.sh")
    compose(stack, "-q")


def test_secrets_are_distinct_private_and_kept_by_a_second_run(stack):
    run(stack / "make-secrets.sh")
    made = (stack / ".env").read_text()
    secrets = [line.partition("=")[2] for line in made.split()]
    assert len(set(secrets)) == len(secrets) and min(map(len, secrets)) == 40
    assert stat.S_IMODE((stack / ".env").stat().st_mode) == 0o600
    run(stack / "make-secrets.sh")
    assert (stack / ".env").read_text() == made


def test_compose_has_loopback_ports_pinned_images_real_mounts_and_valid_commands(stack):
    run(stack / "make-secrets.sh")
    services = json.loads(compose(stack, "--format", "json").stdout)["services"].values()
    assert {port["host_ip"] for service in services for port in service.get("ports", ())} == {"127.0.0.1"}
    for service in services:
        mounted = [volume["source"] for volume in service.get("volumes", ()) if volume["type"] == "bind"]
        assert all(map(os.path.exists, mounted))
        if "build" in service:
            check_usage(service["command"], service.get("environment", ()))
        else:
            assert service["image"].partition(":")[2].removeprefix("v")[0].isdigit()


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda path: path.name)
def test_a_kubernetes_manifest_is_valid_and_so_is_its_command(manifest):
    run(program("kubernetes-validate"), "--strict", manifest)
    objects = {item["kind"]: item["spec"] for item in yaml.safe_load_all(manifest.read_text())}
    pod = objects["Deployment"]["template"]
    (container,) = pod["spec"]["containers"]
    assert objects["Service"]["selector"] == pod["metadata"]["labels"]
    check_usage(container["args"], [variable["name"] for variable in container["env"]])


def test_systemd_accepts_the_unit_and_rates_it_as_confined(tmp_path):
    command = next(line for line in UNIT.split("\n") if line.startswith("ExecStart="))
    check_usage(shlex.split(command)[1:])
    unit = tmp_path / "clickflock.service"
    unit.write_text(UNIT.replace("/opt/clickflock/bin/clickflock", sys.executable))
    assert unit.name not in run(program("systemd-analyze"), "verify", unit).stderr
    run(program("systemd-analyze"), "security", "--offline=true", "--threshold=20", unit)


def test_the_images_build_step_reaches_every_kernel():
    done = run(sys.executable, DEPLOY / "docker" / "compile_kernels.py")
    assert done.stdout.strip() == "Left to compile on first use: nothing"


KERNELS = """
import numba

@numba.njit(cache=True)
def double(x):
    return 2 * x

if __name__ == "__main__":
    import sys
    print([double(eval(arg)) for arg in sys.argv[1:]], sum(double.stats.cache_hits.values()))
"""
# Permissions do not bind root, so make Python refuse as a read-only file system would.
READ_ONLY = """
import errno, os, sys

def refuse(event, args):
    if event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR):
        raise OSError(errno.EROFS, "read-only file system")

sys.addaudithook(refuse)
"""


def test_the_images_locator_loads_from_a_read_only_cache_and_compiles_a_miss_in_memory(tmp_path):
    script, clean = tmp_path / "kernels.py", {"PYTHONDONTWRITEBYTECODE": "1", "HOME": str(tmp_path)}
    script.write_text(KERNELS)
    assert run(sys.executable, script, "1", env=clean).stdout == "[2] 0\n"
    (tmp_path / "sitecustomize.py").write_text(READ_ONLY)
    sealed = clean | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{DEPLOY / 'docker'}"}
    assert "no locator available" in run(sys.executable, script, "1", env=sealed, check=False).stderr
    (setting,) = [word for word in (ROOT / "Dockerfile").read_text().split() if "LOCATOR" in word]
    located = sealed | dict([setting.split("=")])
    assert run(sys.executable, script, "1", "0.25", env=located).stdout == "[2, 0.5] 1\n"
