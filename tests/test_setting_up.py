"""What `make` installs, and what the checks count as passing."""

import importlib.util
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.fixture
def installer():
    spec = importlib.util.spec_from_file_location("install", ROOT / "requirements" / "install.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_pip_accepts_just_the_pythons_that_the_installer_does(installer):
    declared = SpecifierSet(PROJECT["requires-python"])
    for minor in range(9, 18):
        assert (f"3.{minor}" in declared) == (installer.refusal((3, minor)) is None)


def commands_run(installer, monkeypatch, tmp_path, failing):
    """The commands of an install on Linux, where those that hold one of these words fail."""
    run = []

    def succeeds(*command):
        run.append(" ".join(map(str, command)))
        return not any(word in run[-1] for word in failing)

    monkeypatch.setattr(installer, "succeeds", succeeds)
    monkeypatch.setattr(subprocess, "call", lambda command, cwd: int(not succeeds(*command)))
    monkeypatch.setattr(sys, "platform", "linux")
    assert installer.install(tmp_path, "train") == 0
    assert run[-1].endswith(".[train]")
    return [command for command in run if "torch==" in command]


@pytest.mark.parametrize(
    ("failing", "tried", "warns"),
    [
        ([], [], False),
        (["nvidia-smi"], ["+cpu"], False),
        (["nvidia-smi", "+cpu"], ["+cpu", "--torch-backend cpu"], False),
        (["nvidia-smi", "+cpu", "--torch-backend"], ["+cpu", "--torch-backend cpu"], True),
    ],
    ids=["a GPU", "a mirror has it", "its makers have it", "out of reach"],
)
def test_torch_is_the_cpu_build_unless_there_is_a_gpu(
    installer, monkeypatch, tmp_path, capsys, failing, tried, warns
):
    commands = commands_run(installer, monkeypatch, tmp_path, failing)
    assert all(command.endswith(end) for command, end in zip(commands, tried, strict=True))
    assert ("gigabytes of CUDA" in capsys.readouterr().out) == warns


@pytest.mark.parametrize(("version", "cause"), [((3, 10), "too old"), ((3, 15), "too new")])
def test_an_unsupported_python_is_told_so_before_anything_is_made(
    installer, monkeypatch, tmp_path, version, cause
):
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as ending:
        patch.setattr(sys, "version_info", version)
        installer.install(tmp_path / "new", "train")
    assert re.search(rf"{cause}.* 3\.11 to 3\.14.*PYTHON=", str(ending.value))
    assert not list(tmp_path.iterdir())


def test_the_demo_installs_only_the_extra_that_it_needs():
    plan = subprocess.check_output(["make", "--dry-run", "--always-make", "demo"], cwd=ROOT)
    assert re.findall(rb"install\.py \.venv (\S+)", plan) == [b"train"]


def test_every_dependency_has_a_tested_version_within_its_range():
    pins = re.findall(r"(?m)^([\w.-]+)==(\S+)", (ROOT / "constraints.txt").read_text("utf-8"))
    tested = {canonicalize_name(name): version for name, version in pins}
    for texts in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for wanted in map(Requirement, texts):
            assert tested[canonicalize_name(wanted.name)] in wanted.specifier
    assert Requirement(PROJECT["optional-dependencies"]["cluster"][0]).extras == {"client"}


def test_in_ci_a_skip_fails_and_a_test_that_does_not_apply_is_left_out(tmp_path):
    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('not_there')")
    (tmp_path / "test_some.py").write_text(
        "import pytest\n"
        "def test_skipping(): pytest.skip('no browser')\n"
        "@pytest.mark.skipif(True, reason='no root')\ndef test_marked(): pass\n"
        "@pytest.mark.only_if(False)\ndef test_moot(): assert False\n"
        "@pytest.mark.only_if(True)\ndef test_applying(): pass\n"
    )
    command = [sys.executable, "-m", "pytest", "--no-skips", "--continue-on-collection-errors"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert re.search(r"1 failed, 1 passed, 1 deselected, .*2 errors", ended.stdout)
    assert "no browser" in ended.stdout
    assert "PYTEST_ADDOPTS=--no-skips" in (ROOT / ".ci" / "run").read_text()
