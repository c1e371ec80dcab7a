import importlib.util
import os
import re
import sys

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OMP_NUM_THREADS", "1")

# The first example may have to wait for a compile.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The rest of the tests run without these, as on a Python for which they have no build yet.
_OPTIONAL = (
    "torch",
    "stable_baselines3",
    "sb3_contrib",
    "onnx",
    "onnxruntime",
    "minari",
    "pyspiel",
)
_ABSENT = {name for name in _OPTIONAL if importlib.util.find_spec(name) is None}
collect_ignore = ["training", "stacks"] if "torch" in _ABSENT else []


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="a skipped test is a failure")


def pytest_collection_modifyitems(config, items):
    moot = [item for item in items if not all(m.args[0] for m in item.iter_markers("only_if"))]
    config.hook.pytest_deselected(items=moot)
    items[:] = [item for item in items if item not in moot]


def _lacking(error):
    """The optional modules whose absence led to the error, also in a child process."""
    if not (_ABSENT and error):
        return set()
    named = r"\w+" if isinstance(error, ImportError) else r"No module named '(\w+)"
    return _ABSENT & set(re.findall(named, str(error))) | _lacking(error.__context__)


def _judged(report, config, error):
    if lacking := _lacking(error):
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, f"needs {min(lacking)}")
    elif sys.platform != "linux" and "needs Linux and bubblewrap" in str(error):
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, "needs the sandbox")
    if report.skipped and config.getoption("--no-skips") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"under --no-skips: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _judged((yield), item.config, call.excinfo and call.excinfo.value)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    # pytest wraps the error of a module that cannot be imported.
    failure = report.failed and report.call.excinfo.value
    return _judged(report, collector.config, failure and failure.__cause__)
