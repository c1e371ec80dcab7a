"""A tournament whose field changes."""

import itertools
import lzma
import re
import shlex
import shutil
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results, run_tournament
from future_energy_env.arena.runs.storage.roster import Roster, match
from future_energy_env.arena.tournament.admission import admit
from future_energy_env.arena.tournament.rounds import Weights
from future_energy_env.arena.tournament.standings import standings
from future_energy_env.bots.entrants import enter_all
from tests.arena import simulation
from tests.arena.helpers import query, short_game, stored_games, write_bot, write_program, zipped
from tests.support import ROOT

pytestmark = pytest.mark.slow
GAME = short_game()
FIELD = {f"e{number}": "random" for number in range(20)}


def play(out, entrants, game=GAME, **settings):
    """The results, the number of games played for them, and what the organiser is told."""
    path = out / "results.sqlite"
    before = stored_games(path) if path.exists() else []
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        results = run_tournament(entrants, game, out=out, **{"deals": 10} | settings)
    after = stored_games(path)
    assert set(before) <= set(after)
    assert "unfinished" not in results.answer
    return results, len(after) - len(before), " ".join(str(each.message) for each in told)


def games_by_name(results):
    return {entrant.name: entrant.games for entrant in results.standings.entrants}


def seeds_dealt_to(results, entrant):
    seats = "entrant_0, entrant_1, entrant_2, entrant_3"
    return set(query(results.path, f"SELECT seed FROM games WHERE ? IN ({seats})", entrant))


def test_a_newcomer_costs_only_its_own_games_on_deals_that_nobody_has_seen(tmp_path):
    first, played, _ = play(tmp_path, FIELD)
    seen = set(query(first.path, "SELECT seed FROM games"))
    results, added, told = play(tmp_path, {"late": "greedy", **FIELD})
    assert (played, added, told) == (200, 40, "The entrants have changed: late is new.")
    assert len(seeds_dealt_to(results, 20) - seen) == 10 == len(seeds_dealt_to(results, 20))
    best = results.standings.entrants[0]
    assert (best.name, best.games, results.standings.games) == ("late", 40, 240)
    assert results.record(*query(results.path, "SELECT max(game), 1 FROM games")[0]).replay()
    assert play(tmp_path, {**FIELD, "late": "greedy"})[1:] == (0, "")


def test_a_replaced_entrant_has_none_of_its_old_games_until_it_returns(tmp_path):
    bot = write_program(tmp_path / "ada")
    field = {**dict(list(FIELD.items())[:7]), "Ada": bot}
    first = play(tmp_path, field, deals=2)[0].to_dict()
    assert play(tmp_path, field | {"Ada": zipped(bot, tmp_path / "moved.zip")}, deals=2)[1] == 0

    write_program(bot, moving="1 / 0")
    results, added, told = play(tmp_path, field, deals=2)
    assert added == 8 and "Ada is replaced (its files have changed)" in told
    last = results.standings.entrants[-1]
    assert (last.name, last.games, last.forfeits, results.standings.games) == ("Ada", 8, 8, 16)
    assert not seeds_dealt_to(results, 7) & seeds_dealt_to(results, 8)

    write_program(bot)
    results, added, _ = play(tmp_path, field, deals=2)
    assert added == 0 and not results.standings.forfeits
    for key in ("entrants", "finished_ahead", "games", "answer"):
        assert results.to_dict()[key] == first[key]


def test_a_withdrawal_is_made_up_for_and_a_mistaken_one_loses_nothing(tmp_path):
    play(tmp_path, FIELD)
    results, added, told = play(tmp_path, FIELD, withdraw="e0")
    assert added == 2 * 19 and "e0 is withdrawn" in told
    assert "e0" not in games_by_name(results)
    assert results.standings.games == 160 + added
    assert np.mean(list(games_by_name(results).values())) >= 40
    results.export(tmp_path / "games.parquet")
    for row in pyarrow.parquet.read_table(tmp_path / "games.parquet").to_pylist():
        assert row["weight"] == ("e0" not in row.values())
    play(tmp_path, {"alone": "greedy"}, withdraw=list(FIELD))
    results, added, told = play(tmp_path, FIELD, withdraw=["alone"])
    assert added == 0 and "e0 returns" in told and games_by_name(results)["e0"] == 40


def test_naming_only_a_newcomer_withdraws_nobody(tmp_path):
    field = {"a": "random", "b": "random"}
    path = play(tmp_path, field, deals=1)[0].path
    before = path.read_bytes()
    for settings, message in [
        ({}, "(?s)Nothing was played.* lacks a, b.*--withdraw a.*--withdraw b"),
        ({"withdraw": ["a"]}, "lacks b."),
        ({"withdraw": ["a", "bb"]}, "unknown entrant 'bb' \\(did you mean 'b'"),
        ({"withdraw": ["a", "b", "late"]}, "leaves no entrant"),
    ]:
        with pytest.raises(fe.OptionError, match=message):
            play(tmp_path, {"late": "greedy"}, deals=1, **settings)
    assert path.read_bytes() == before


def test_a_late_namesake_gets_neither_the_name_nor_the_feedback(tmp_path):
    def submit(place, name=""):
        manifest = f'name = "{name}"' * bool(name)
        write_program(tmp_path / "in" / place, f"print('{place}', file=sys.stderr)", "", manifest)

    game, entrants = short_game(num_players=2, max_rounds=1), [tmp_path / "in", "random"]
    submit("team7", "Ada")
    play(tmp_path, entrants, game, deals=1, sandbox=False)
    submit("Ada")
    submit("a team", "random")
    results, _, told = play(tmp_path, entrants, game, deals=1)
    assert told == "The entrants have changed: Ada #2 is new; random (a team) is new."
    assert "team7" in (results.write_feedback(replays=0) / "Ada/log.txt").read_text()


def names_after(earlier, now, withdraw=()):
    """The names that the entrants `now` get in a tournament that had those `earlier`."""
    roster = match(enter_all(earlier)[0], Roster([], [], []), False)
    entrants, failures = admit(*enter_all(now), withdraw, roster)
    return [each.name for each in (*entrants, *failures)]


def test_a_name_stays_with_the_place_where_its_entry_was_handed_in(tmp_path):
    def entry(place, name, moving=""):
        return write_program(tmp_path / place, "", moving, f'name = "{name}"')

    ada, bob = entry("1/team7", "Ada"), entry("1/team8", "Bob")
    impostor = entry("2/team9", "Ada", "pass")
    assert names_after([ada], [impostor, ada]) == ["Ada (team9)", "Ada"]
    assert names_after([ada], [ada, entry("2/small", "ada")]) == ["Ada", "ada (small)"]
    assert names_after([ada], [entry("2/copy", "Ada"), ada]) == ["Ada (copy)", "Ada"]
    assert names_after([ada], [entry("2/moved", "Ada")]) == ["Ada"]
    assert names_after([ada], [f"Ada={impostor}"]) == ["Ada"]
    assert names_after([ada], [impostor], ["Ada"]) == ["Ada (team9)"]
    with pytest.raises(fe.OptionError, match=r"(?s)Ada entered as .*team7.* '?Ada=.*team9"):
        names_after([ada], [impostor])
    resubmitted = zipped(entry("2/renamed", "Bob", "pass"), tmp_path / "1/team7.zip")
    assert names_after([ada, bob], [resubmitted, bob]) == ["Ada", "Bob"]
    (broken := tmp_path / "1/team8.zip").write_text("no zip")
    (namesake := tmp_path / "1/Ada.zip").write_text("no zip")
    assert names_after([ada, bob], [ada, broken, namesake]) == ["Ada", "Bob", "Ada #2"]


@pytest.mark.parametrize("ending", [".zip", ".py"])
def test_the_printed_fix_enters_a_new_version_once_and_as_a_submission(
    tmp_path, monkeypatch, ending
):
    def hand_in(stem):
        if ending == ".py":
            return Path(write_bot(folder, f"# {stem}", stem + ending))
        bot = write_program(tmp_path / stem, f"# {stem}", manifest='name = "ada l"')
        return zipped(bot, folder / (stem + ending))

    monkeypatch.chdir(tmp_path)
    write_program((folder := Path("in")) / "bob")
    old = hand_in("ada l")
    roster = match(enter_all([folder])[0], Roster([], [], []), False)
    old.unlink()
    new = hand_in("ada l v2")
    with pytest.raises(fe.OptionError) as error:
        admit(*enter_all([folder]), (), roster)
    (fix,) = shlex.split(re.search("add the entrant: (.*)", str(error.value))[1])
    for given in ([folder, fix], [f"ada l={new.resolve()}", folder, folder]):
        entrants, _ = admit(*enter_all(given), (), roster)
        assert sorted((e.name, e.is_submission) for e in entrants) == [
            ("ada l", True),
            ("bob", True),
        ]
    roster = match(entrants, roster, False)
    assert [e.name for e in admit(*enter_all([folder]), (), roster)[0]] == ["ada l", "bob"]


def test_a_few_deals_that_agree_by_chance_give_no_narrow_interval():
    found = simulation.coverage(60, simulation.SMALL_CLASS, deals=3, strict=True)
    assert found.pop("as wide as independent games") == 1
    assert min(found.values()) >= 0.93, found


def test_no_interval_reaches_below_zero_unless_a_score_does():
    def lowest_end(least):
        def play(random, seated, deal):
            return least + 50.0 * deal[:, None] + seated, np.empty((len(seated), 0))

        found = standings(simulation.MadeUpRun(0, [range(4)], 2, 4, play))
        return min(entrant.score.low for entrant in found.entrants)

    assert lowest_end(0) == 0 and lowest_end(-1) < -100


def test_a_changed_field_gives_the_same_games_however_it_is_interrupted(tmp_path):
    def interrupt(done, planned):
        if done:
            raise KeyboardInterrupt

    grown = {**FIELD, "late": "greedy"}
    for out in (tmp_path / "whole", tmp_path / "broken"):
        play(out, FIELD, seed=1)
    with pytest.raises(KeyboardInterrupt):
        play(out, grown, progress=interrupt)
    assert "unfinished: 204 of 240 games" in open_results(out).answer
    results = [play(out, grown, deals=10)[0] for out in (tmp_path / "whole", out)]
    assert stored_games(results[0].path) == stored_games(results[1].path)
    more, added, _ = play(out, grown, deals=20)
    assert games_by_name(more)["late"] == 80 and added < 10 * 21


def test_a_newcomer_that_has_not_played_yet_is_not_ranked(tmp_path):
    def interrupt(done, planned):
        raise KeyboardInterrupt

    first = play(tmp_path, FIELD)[0].standings
    with pytest.raises(KeyboardInterrupt):
        play(tmp_path, {**FIELD, "late": "greedy"}, progress=interrupt)
    assert open_results(tmp_path).standings.entrants == first.entrants


def test_a_field_smaller_than_the_table_plays_anew_and_a_solo_newcomer_has_company(tmp_path):
    play(tmp_path / "few", ["greedy", "random"])
    results, added, _ = play(tmp_path / "few", ["greedy", "random", "random"])
    assert added == results.standings.games == 30

    solo = fe.load_game("powerline", num_players=1)
    play(tmp_path / "solo", FIELD, solo)
    results, added, _ = play(tmp_path / "solo", {**FIELD, "late": "greedy"}, solo)
    best = results.standings.entrants[0]
    assert (added, best.name, best.games) == (40, "late", 10)
    assert {share.mean for share in results.standings.finished_ahead["late"].values()} == {1}


@pytest.mark.parametrize("seed", range(20))
def test_after_any_changes_every_table_has_had_its_deals_and_weighs_the_same(seed):
    random, seats, deals = np.random.default_rng(seed), 3, 50
    fields = [sorted(random.choice(9, random.integers(2, 9), replace=False)) for _ in range(4)]
    fields.append(field := sorted(random.choice(9, random.integers(3, 9), replace=False)))
    run = simulation.MadeUpRun(seed, fields, deals, seats, simulation.play_by_strength)
    weights = Weights(run)
    tables = list(itertools.permutations(field, seats))
    expected, weighted = Counter(), Counter()
    for condition, count in zip(run.conditions, run.deals_played, strict=True):
        possible = list(itertools.permutations(condition.lineup, seats))
        for table in (t for t in possible if t in tables and set(t) & set(condition.focus)):
            games = count * len(condition.lineup) / len(possible)
            expected[table] += games
            weighted[table] += games * weights.of(condition, np.array([table]))[0]
    assert min(expected[table] for table in tables) >= deals * len(field) / len(tables) - 1e-9
    assert list(weighted.values()) == pytest.approx([weighted[tables[0]]] * len(tables))


@pytest.mark.parametrize("history", ["a strong one added", "a small field doubled", "four changes"])
def test_intervals_cover_what_a_fresh_tournament_would_find(history):
    shares = simulation.coverage(80, simulation.HISTORIES[history])
    assert all(0.93 <= share <= 0.97 for share in shares.values()), shares


def test_a_thousand_entrants_are_ranked():
    def by_number(random, seated, deal):
        return seated / 100 + random.normal(size=seated.shape), np.empty((len(seated), 0))

    found = standings(simulation.MadeUpRun(0, [range(1000)], 3, 4, by_number))
    ratings = [(entrant.name, entrant.rating.mean) for entrant in found.entrants]
    assert len(ratings) == 1000 and np.corrcoef(np.transpose(ratings))[0, 1] > 0.9
    assert max(map(len, found.finished_ahead.values())) <= 40


def first_release(tmp_path):
    """The first release played this: ppo, mcts, greedy, and two copies of `FICKLE`."""
    packed = ROOT / "tests/samples/first_release/competition.sqlite.xz"
    (tmp_path / "results.sqlite").write_bytes(lzma.decompress(packed.read_bytes()))
    for name in ("kept.py", "edited.py"):
        shutil.copy(packed.with_name("fickle.py.txt"), tmp_path / name)
    return open_results(tmp_path)


def test_results_of_the_first_release_open_make_a_site_and_go_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old, game = first_release(tmp_path), short_game(num_players=2)
    assert old.write_site("site", replays=1).is_file()
    assert old.write_feedback(replays=0).is_dir()
    assert all(found.count for found in old.standings.forfeits) and old.standings.forfeits
    records = [old.record(number).replay().to_dict() for number in range(old.standings.games)]

    # Games may be kept only if today's agents would play them the same.
    agents = ["ppo_v0", "mcts:simulations=2", "greedy", "kept.py", "edited.py"]
    again = play(tmp_path / "again", agents, game, deals=1, seed=old.stored.settings["seed"])[0]
    assert [again.record(number).replay().to_dict() for number in range(5)] == records[:5]

    with (tmp_path / "edited.py").open("a") as file:
        file.write("# A new idea\n")
    entrants = ["ppo", "mcts:simulations=2", "greedy", "kept.py", "edited.py"]
    results, added, told = play(tmp_path, entrants, game, deals=3)
    assert "ppo goes on as ppo_v0" in told
    assert "The entrants have changed: edited.py is replaced (its files have changed)." in told
    agents = [results.stored.entrants[number].agent for number in results.stored.field]
    assert agents == ["ppo_v0", *entrants[1:]]
    assert added == 6 and query(results.path, "PRAGMA user_version") == [(2,)]
    assert [results.record(n).replay().to_dict() for n in range(len(records))] == records
    assert play(tmp_path, entrants, game, deals=3)[1] == 0
