"""What each direct dependency costs: megabytes on disk, and milliseconds to import.

    python benchmarks/install_size.py

A dependency's size counts the packages that only it brings. Its import is timed in a new process,
after NumPy's.
"""

import importlib.metadata as metadata
import subprocess
import sys

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

TIMED = "import numpy, time; t = time.process_time(); import {}; print(time.process_time() - t)"


def needs(name, extras=()):
    wanted = map(Requirement, metadata.requires(name) or ())
    return [
        each
        for each in wanted
        if not each.marker or any(each.marker.evaluate({"extra": e}) for e in ("", *extras))
    ]


def closure(requirements):
    found, waiting = set(), list(requirements)
    while waiting:
        each = waiting.pop()
        if (name := canonicalize_name(each.name)) not in found:
            found.add(name)
            waiting += needs(name, each.extras)
    return found


def megabytes(names):
    paths = [file.locate() for name in names for file in metadata.files(name)]
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


def import_milliseconds(name, modules):
    own = [module for module, owners in modules if name in map(canonicalize_name, owners)]
    module = max((m for m in own if m.isidentifier()), key=lambda m: (m[0] != "_", m in name))
    timed = subprocess.check_output([sys.executable, "-c", TIMED.format(module)])
    return 1000 * float(timed)


def main():
    direct = needs("future-energy-env")
    everything, modules = closure(direct), metadata.packages_distributions().items()
    print("| Dependency | MB | Import, ms |\n|---|--:|--:|")
    for each in direct:
        name = canonicalize_name(each.name)
        alone = everything - closure(other for other in direct if other is not each)
        size, time = megabytes(alone | {name}), import_milliseconds(name, modules)
        print(f"| {name} | {size:.1f} | {time:.0f} |")
    print(f"| all {len(direct)}, as {len(everything)} packages | {megabytes(everything):.0f} | |")


if __name__ == "__main__":
    main()
