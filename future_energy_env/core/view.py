"""TEMPORARY."""

from future_energy_env.core.state import View as View
from future_energy_env.core.states import ViewBatch as ViewBatch

_unpickle = View._unpickle
