"""A command's own network, mounts and processes. Ray would otherwise look for a cloud."""

import shutil
import subprocess

import pytest

NAMESPACES = ["unshare", "--net", "--mount", "--uts", "--pid", "--kill-child", "--mount-proc"]
OFFLINE = [*NAMESPACES, "sh", "-c", 'ip link set lo up && "$@"', "-"]


def require_namespaces():
    missing = [tool for tool in ("unshare", "nsenter", "ip", "mount") if not shutil.which(tool)]
    if missing:
        pytest.skip(f"{', '.join(missing)} not found; install util-linux and iproute2")
    link = ["ip", "link", "add", "one", "type", "veth", "peer", "name", "two"]
    trial = subprocess.run([*NAMESPACES, *link], capture_output=True, text=True, check=False)
    if trial.returncode:
        pytest.skip(f"namespaces cannot be made here: {trial.stderr.strip()}")
