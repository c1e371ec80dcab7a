"""Shared by the tests of balance experiments."""

from future_energy_env.arena.runs.statistics import Sums


def effect_of(effects, change, key, agent="greedy"):
    (found,) = (e for e in effects if (e.change, e.measure.key, e.agent) == (change, key, agent))
    return found


def summed(totals, counts=1.0):
    sums = Sums()
    sums.add(totals, counts)
    return sums
