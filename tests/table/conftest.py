import itertools

import pytest

from future_energy_env.table import Table
from tests.table.helpers import future_energy


@pytest.fixture
def new_table(tmp_path):
    files = (tmp_path / f"game-{number}.json" for number in itertools.count())

    def make(game=None, against="random", **settings):
        settings = {"seed": 5, "hint": "random", "file": next(files)} | settings
        return Table.new(game or future_energy(), against, **settings)

    return make
