"""The peers that the published ratios are taken against are not timed by their slow ways."""

import runpy

import pyspiel
from open_spiel.python import observation
from pettingzoo.utils.wrappers import BaseWrapper

from tests.support import ROOT

LOOPS = runpy.run_path(ROOT / "benchmarks" / "loops.py")


def test_open_spiel_observes_each_decision_into_its_buffer(monkeypatch):
    observers, set_from = [], observation._Observation.set_from

    def counted(self, state, player):
        observers.append(player)
        set_from(self, state, player)

    monkeypatch.setattr(observation._Observation, "set_from", counted)
    monkeypatch.delattr(pyspiel.State, "observation_tensor")
    work, size = LOOPS["open_spiel_state"]("hanabi")
    assert work() == len(observers) > 0 and size == 658


def test_pettingzoo_plays_without_its_wrappers(monkeypatch):
    monkeypatch.setattr(BaseWrapper, "step", None)
    work, size = LOOPS["pettingzoo_aec"]("connect_four-v3")
    assert 7 <= work() <= 42 and size == 84
