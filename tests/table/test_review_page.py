"""The review in real Chromium: after a game, in a served replay, and in an offline page."""

import contextlib
import functools
import itertools
import threading

import pytest

import future_energy_env as fe
from future_energy_env.table.server_state import ServerState
from tests.support import finished
from tests.table.browser import (
    click_choice,
    flaws,
    open_offline,
    serious_faults,
    serving,
    settle,
    sit_down,
)
from tests.table.helpers import future_energy, play_on, quick_review, short_review

pytestmark = pytest.mark.slow


def test_a_game_is_reviewed_at_its_end_and_played_on_from_a_mistake(page, new_table):
    table, made = new_table(future_energy(max_rounds=2), "greedy", name="Ada"), []
    play_on(table, 99)
    saved = table.file.read_text()

    def reviewer(record, **hooks):
        made.append(quick_review(record, **hooks))
        return made[0]

    with (
        contextlib.closing(server_state := ServerState(table, reviewer)),
        serving(server_state) as address,
    ):
        sit_down(page, address)
        page.click("#review-game")
        page.wait_for_selector("#chances")
        assert page.locator("#chances .score").count() == 2
        listed = "all => all.map((e) => +e.dataset.move)"
        costliest = made[0].costliest()
        assert page.eval_on_selector_all("#costliest .verdict", listed) == [
            verdict.move for verdict in costliest
        ]
        page.keyboard.press("m")
        worst = costliest[0]
        assert page.inner_text("#place") == f"Before move {worst.move}"
        assert f"−{100 * worst.cost:.0f} ±" in page.inner_text("#costliest .verdict")
        assert flaws(page, 0) == serious_faults(page) == []

        page.keyboard.press("p")
        page.keyboard.press("Enter")
        settle(page)
        again = server_state.table
        assert (again.seat, again.record().actions) == (
            worst.seat,
            table.record().actions[: worst.move - 1],
        )
        best = table.game.parse_action(worst.best)
        click_choice(page, again, next(c for c in again.choices() if c.action == best))
        assert fe.load_record(again.file).actions[worst.move - 1] == worst.best
        page.click("#origin")
        page.click("[data-opens=review]")
        page.wait_for_selector("#chances")
    assert table.file.read_text() == saved and len(made) == 1


def test_an_offline_review_draws_the_better_move_on_a_phone(phone, tmp_path):
    review, drawn = short_review(), 0
    record, game = review.record, review.record.game
    open_offline(phone, record, tmp_path, review=review, file="my game.json")
    named = "all => all.map((e) => e.dataset.part)"
    for verdict in (each for each in review.costliest() if each.is_mistake):
        phone.tap(f'#costliest [data-move="{verdict.move}"]')
        state = next(itertools.islice(record.states(), verdict.move - 1, None))
        (best,) = game.ruleset.choices(state.position, [game.parse_action(verdict.best)])
        advised = set(phone.eval_on_selector_all(".advised", named))
        assert advised == {best.part, *best.trail} - {None}
        assert best.part or f"Better: {best.label}" in phone.inner_text("#notice")
        assert flaws(phone) == []
        drawn += bool(best.part)
    assert drawn and serious_faults(phone) == []
    phone.tap("#branch")
    assert f"--resume 'my game.json' --move {verdict.move - 1} " in phone.inner_text("#sitting")


def test_a_review_shows_its_progress_and_can_be_stopped(page):
    def reviewer(record, progress, stop):
        progress(3, 10)
        while not stop():
            threading.Event().wait(0.01)
        return quick_review(record, stop=stop)

    record = fe.Record.from_state(finished(future_energy(max_rounds=1)))
    with (
        contextlib.closing(server_state := ServerState(record, reviewer)),
        serving(server_state) as address,
    ):
        page.goto(address)
        page.click("[data-opens=review]")
        page.click("#start")
        page.wait_for_selector('#progress[value="3"][max="10"]')
        page.click("#stop")
        assert "stopped after 0 decisions" in page.inner_text("#review .warning")

        server_state.reviewer = functools.partial(quick_review, policy="pop")
        page.click("#start")
        page.wait_for_selector("#review .warning:has-text('unknown policy')")
