"""Set up a virtual environment: python requirements/install.py FOLDER EXTRA,EXTRA [--lowest]

It runs before anything is installed, and must get as far as its refusal on an old Python 3.
"""

import platform
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS = ROOT / "constraints.txt"
OLDEST, NEWEST = (3, 11), (3, 14)  # those for which all of constraints.txt has wheels
_SILENT = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def refusal(version):
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        return (
            "Numba has no wheel for Intel Macs. On Apple silicon, use a Python that is built for "
            "arm64; on an Intel Mac, use Linux in a virtual machine or a container."
        )
    if OLDEST <= version <= NEWEST:
        return None
    cause = "too old" if version < OLDEST else "too new for PettingZoo and onnxruntime"
    this, oldest, newest = (".".join(map(str, each)) for each in (version, OLDEST, NEWEST))
    remedy = f"name one, as in: make demo PYTHON=python{newest}"
    if sys.platform == "win32":
        remedy = "set the environment variable PYTHON to the path of one"
    return f"Python {this} is {cause}. This needs Python {oldest} to {newest}; {remedy}"


def succeeds(*command):
    try:
        return subprocess.run(list(map(str, command)), **_SILENT).returncode == 0
    except OSError:
        return False


def install_cpu_torch(python, version):
    """On Linux, pip's usual torch brings gigabytes of CUDA. Returns whether that was avoided."""
    pip = [python, "-m", "pip"]
    # It may be installed already, or lie in a mirror that pip is set up to use.
    if succeeds(*pip, "install", "--no-deps", f"torch=={version}+cpu"):
        return True
    # uv knows where torch's makers publish it.
    had_uv = succeeds(python, "-m", "uv", "--version")
    succeeds(*pip, "install", "--constraint", CONSTRAINTS, "uv")
    flags = ["--python", python, "--no-deps", "--torch-backend", "cpu"]
    is_installed = succeeds(python, "-m", "uv", "pip", "install", f"torch=={version}", *flags)
    if not had_uv:
        succeeds(*pip, "uninstall", "--yes", "uv")
    return is_installed


def install(folder, extras, lowest=False):
    is_windows = sys.platform == "win32"
    python = folder / ("Scripts/python.exe" if is_windows else "bin/python")
    if not succeeds(python, "-m", "pip", "--version"):
        problem = refusal(sys.version_info[:2])
        if problem:
            sys.exit(problem)
        if not succeeds(sys.executable, "-m", "venv", folder):
            sys.exit("This Python cannot make a virtual environment; Debian's needs python3-venv.")
    print(f"Installing future-energy-env[{extras}] in {folder}", flush=True)

    torches = re.findall(r"(?m)^torch==([\d.]+)", CONSTRAINTS.read_text("utf-8"))
    if lowest:
        torches[:0] = re.findall(r'"torch>=([\d.]+)', (ROOT / "pyproject.toml").read_text("utf-8"))
    if sys.platform == "linux" and not succeeds("nvidia-smi"):
        for version in torches:
            if install_cpu_torch(python, version):
                break
            print(f"No CPU build of torch {version} could be fetched.", flush=True)
        else:
            print("The usual one runs too, but may bring several gigabytes of CUDA.", flush=True)

    installer = [python, "-m", "pip", "install", "--constraint", CONSTRAINTS]
    if lowest:  # uv keeps a torch that is there
        installer = [sys.executable, "-m", "uv", "pip", "install", "--python", python]
        installer += ["--resolution", "lowest-direct"]
    # An editable install keeps its path in a UTF-8 file, which Python 3.11 misreads on Windows.
    editable = [] if is_windows and not str(ROOT).isascii() else ["--editable"]
    command = [*installer, "--quiet", *editable, f".[{extras}]"]
    return subprocess.call(list(map(str, command)), cwd=ROOT)


if __name__ == "__main__":
    sys.exit(install(Path(sys.argv[1]).absolute(), sys.argv[2], "--lowest" in sys.argv))
