"""Shared by the tests of balance experiments."""

from future_energy_env.arena.runs.statistics import Sums


def effect_of(effects, change, key, agent="greedy"):
    (found,) = (e for e in effects if (e.change, e.measure.key, e.agent) == (change, key, agent))
    return found


def page_text(results):
    """The answer and every paragraph below it."""
    blocks = (block for section in results.report.sections for block in section.blocks)
    return " ".join([results.answer, *(block for block in blocks if isinstance(block, str))])


def summed(totals, counts=1.0):
    sums = Sums()
    sums.add(totals, counts)
    return sums
