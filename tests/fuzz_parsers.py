"""As `tests.core.fuzz`, for workbooks, bots' folders and answers, settings, flags and policies.

`python -m tests.fuzz_parsers [CASES] [PARSER ...]` gives each parser so many cases.
"""

import datetime
import functools
import io
import json
import re
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import onnx
import openpyxl
import tomlkit

import future_energy_env as fe
from future_energy_agents import load_policy
from future_energy_env.arena.balance.variants import check_choices, make_variants, parse_choices
from future_energy_env.bots.folders import BotFolder
from future_energy_env.bots.programs import ProgramAgent
from future_energy_env.cli.common import make_game
from future_energy_env.core.component_files import write_components
from future_energy_env.core.registry import find_ruleset
from future_energy_env.envs.open_spiel.parameters import default_parameters, game_of, parameters_of
from future_energy_training.settings import make_settings
from tests.core.fuzz import Tally, damage, play_on, scratched
from tests.support import ROOT

CELLS = [
    None,
    True,
    -1,
    0,
    3,
    1e300,
    0.5,
    "",
    " 2 ",
    "1,000",
    "=A1",
    "x",
    "Total",
    "name",
    "icons 9",
]
CELLS += [datetime.date(2020, 1, 2), "é" * 5000, "supply.money", "value 40", "(€)", "²", "gas"]
KEYS = ["modules", "num_players", "prices.one_line", "prices.display", "supply.money", "max_rounds"]
KEYS += ["supply.money.3", "supply", "given_tiles", "given_tiles.0", "contracts.C05.icons", "", "."]
PIECES = [
    "1",
    "2",
    "3",
    "-1",
    "1e999",
    "9" * 5000,
    "all",
    "gas",
    "true",
    "None",
    "²",
    "\0",
    "\udc80",
]
PIECES += [",", ",", "..", "[", "]", "{", "}", ":", "=", '"', "'", " ", "−", "“", "[2,2,3,4]", "%"]
MANIFEST = 'name = "A"\nrun = ["python", "bot.py"]\nbuild = ["true"]\nobservation = true\n'
NAMES = ["bot.toml", "BOT.TOML", "a", "b", "..", ".", "", "C:", "__MACOSX", "é", "x" * 300, "a.zip"]
PARROT = "import sys\ninput()\nprint('{}', flush=True)\ninput()\n"
PARROT += "sys.stdout.buffer.write(open('answer', 'rb').read())\n"


def _text(rng):
    return "".join(rng.choices(PIECES, k=rng.choice([1, 1, 2, 3, 7])))


def _assignments(rng):
    return [f"{rng.choice(KEYS)}={_text(rng)}" for _ in range(rng.choice([1, 1, 2]))]


def _zipped(parts):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts:
            archive.writestr(zipfile.ZipInfo(name), data)
    return content.getvalue()


@functools.cache
def _exported(folder, name, suffix):
    write_components(path := folder / f"{name}.{suffix}", name)
    return path


def _play_box(name, path, rng):
    play_on(fe.load_game(name, components=path).new_state(0), rng)


def workbook_cells(folder, rng):
    name = rng.choice(fe.game_ids())
    book = openpyxl.load_workbook(_exported(folder, name, "xlsx"))
    for _ in range(rng.choice([1, 1, 3])):
        sheet = rng.choice(book.worksheets)
        row = rng.choice([1, rng.randint(1, sheet.max_row + 1), rng.randint(1, sheet.max_row)])
        column = rng.randint(1, sheet.max_column + 1)
        if (change := rng.randrange(8)) < 2:
            (sheet.delete_rows, sheet.delete_cols)[change]((row, column)[change])
        else:
            other = sheet.cell(rng.randint(1, sheet.max_row), column).value
            sheet.cell(row, column).value = other if change == 2 else rng.choice(CELLS)
    book.save(folder / "box.xlsx")
    _play_box(name, folder / "box.xlsx", rng)


def workbook_xml(folder, rng):
    name, suffix = rng.choice(fe.game_ids()), rng.choice(["xlsx", "ods"])
    with zipfile.ZipFile(_exported(folder, name, suffix)) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    (part,) = rng.choices(list(parts), [len(content) for content in parts.values()])
    values = list(re.finditer(rb'(?<==")[^"]*|(?<=>)[^<]+', parts[part]))
    if values and rng.random() < 0.8:
        start, end = rng.choice(values).span()
        value = rng.choice([b"", b"0", b"-1", b"99999999", b"NaN", b"inf", rng.choice(values)[0]])
        parts[part] = parts[part][:start] + value + parts[part][end:]
    else:
        parts[part] = scratched(parts[part], rng)
    (path := folder / f"box.{suffix}").write_bytes(_zipped(parts.items()))
    _play_box(name, path, rng)


def bot_zip(folder, rng):
    manifest = MANIFEST.encode()
    if rng.random() < 0.3:
        manifest = scratched(manifest, rng)
    elif rng.random() < 0.3:
        manifest = _as_toml(damage(tomllib.loads(MANIFEST), rng, None)).encode()
    paths = [rng.choice("/\\").join(rng.choices(NAMES, k=rng.randint(1, 3))) for _ in range(2)]
    parts = dict.fromkeys(paths[: rng.randrange(3)], b"x") | {"a/bot.toml": manifest}
    content = _zipped(parts.items())
    if rng.random() < 0.4:
        place = rng.randrange(len(content))
        content = content[:place] + rng.randbytes(1) + content[place + 1 :]
    (folder / "bot.zip").write_bytes(content)
    bot = BotFolder(folder / "bot.zip")
    assert list(bot.path.parent.iterdir()) == [bot.path]
    bot.command(bot.manifest.run or ["python"])


def bot_answer(folder, rng):
    view = fe.load_game("future_energy").new_state(0).view(0)
    answer = {"action": view.game.action_name(rng.choice(view.legal_actions)), "note": 1}
    lines = [answer, damage(answer, rng, None), {"action": _text(rng)}]
    line = json.dumps(rng.choice(lines)).encode()
    (bot := folder / "parrot").mkdir(exist_ok=True)
    (bot / "bot.toml").write_text('run = ["python", "-SI", "bot.py"]')
    (bot / "bot.py").write_text(PARROT)
    (bot / "answer").write_bytes(rng.choice([line, scratched(line, rng)]) + b"\n")
    agent = ProgramAgent(BotFolder(bot))
    try:
        agent.start(view.game, 0, 0)
        assert 0 <= agent.act(view) < view.game.num_actions
    finally:
        agent.finish()


def _as_toml(data):
    return tomlkit.dumps(json.loads(json.dumps(data).replace("null", '{"none": true}')))


def training_settings(folder, rng):
    recipe = rng.choice(sorted((ROOT / "training" / "recipes").glob("*.toml")))
    data = tomllib.loads(recipe.read_text("utf-8")) | {"format": rng.choice([1, 2])}
    (path := folder / "settings.toml").write_text(_as_toml(damage(data, rng, None)), "utf-8")
    settings = make_settings(path)
    for stage in settings.each_stage():
        stage.make_variants()
    path.write_text(settings.self_contained().to_toml(), "utf-8")
    make_settings(path)


def set_flag(folder, rng):
    play_on(make_game("future_energy", None, None, _assignments(rng)).new_state(0), rng)


def vary_flag(folder, rng):
    game = fe.load_game("future_energy")
    for variant in make_variants(game, check_choices(parse_choices(_assignments(rng))), False):
        variant.game.new_state(0)


def open_spiel_parameters(folder, rng):
    ruleset = find_ruleset(rng.choice(fe.game_ids()))
    parameters = default_parameters(ruleset)
    key = rng.choice(list(parameters))
    table = json.dumps(damage({"prices.one_line": 2, "modules": ["new_grounds"]}, rng, None))
    by_type = {bool: [True, False], int: [-1, 0, 2, 3, 2**31], str: [_text(rng), table]}
    game = game_of(ruleset, parameters | {key: rng.choice(by_type[type(parameters[key])])})
    assert game_of(ruleset, parameters_of(game)).describe() == game.describe()


def policy_file(folder, rng):
    """Without a seal, as another tool would write it, since the seal alone refuses any change."""
    model = onnx.load(ROOT / "tests" / "samples" / "format_2" / "run" / "policy.onnx")
    header = json.loads(model.metadata_props[0].value)
    if rng.random() < 0.6:
        header = damage(header, rng, rng.choice(["value_unit", "rules", None]))
    elif rng.random() < 0.5:
        node = rng.choice(model.graph.node)
        node.input[rng.randrange(len(node.input))] = rng.choice(model.graph.initializer).name
    else:
        tensor = rng.choice(model.graph.initializer)
        tensor.raw_data = rng.randbytes(len(tensor.raw_data))
    onnx.helper.set_model_props(model, {"future_energy_env": json.dumps(header)})
    onnx.save(model, path := folder / "policy.onnx")
    game = fe.load_game("powerline", num_players=2)
    guess = load_policy(path, game).predict(game.states(2, seed=0))
    assert abs(guess.probabilities.sum() - 2) < 1e-3


PARSERS = [workbook_cells, workbook_xml, bot_zip, bot_answer, training_settings]
PARSERS += [set_flag, vary_flag, open_spiel_parameters, policy_file]


def main(cases, *names):
    tally = Tally()
    with tempfile.TemporaryDirectory() as folder:
        for parser in (each for each in PARSERS if each.__name__ in names or not names):
            reader = functools.update_wrapper(functools.partial(parser, Path(folder)), parser)
            for case in range(int(cases)):
                tally.attempt(reader, case)
    print(json.dumps(tally.counts))


if __name__ == "__main__":
    main(*sys.argv[1:] or [500])
