"""On PYTHONPATH, this makes each process run bots as on macOS: no /proc, prctl or bubblewrap."""

import sys

from future_energy_env.bots import host, hosting, memory, process, sandbox, supervisor

_SUPERVISOR = """
import runpy, sys
sys.path.append(sys.argv[3])
import psutil
sys.platform, sys.argv = "darwin", sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


class _Darwin:
    platform = "darwin"

    def __getattr__(self, name):
        return getattr(sys, name)


def _supervised(command, folder, usual=process._supervised):
    python, isolated, without_site, *rest = usual(command, folder)
    return [python, isolated, without_site, "-c", _SUPERVISOR, *rest]


process._supervised = _supervised
hosting._HOST = [sys.executable, "-P", "-c", f"import {host.__name__} as host; host.main()"]
host.sys = memory.sys = sandbox.sys = supervisor.sys = _Darwin()
