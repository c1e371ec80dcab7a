"""`future-energy benchmark` and `future-energy crossplay`"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from future_energy_env.arena import cross_play, interquartile_mean, run_benchmark
from future_energy_env.arena.evaluation.benchmark import (
    BENCHMARK_FORMAT,
    FEWEST_SEEDS,
    report_over_seeds,
)
from future_energy_env.arena.evaluation.match import HELD_OUT
from future_energy_env.bots.entrants import enter
from future_energy_env.bots.fingerprints import digest
from future_energy_env.cli import common, evaluate, runs
from future_energy_env.io.errors import OptionError
from future_energy_env.io.files import write_json

Out = Annotated[
    Path | None,
    typer.Option(
        "--out",
        help="A folder for the result and the games so far, from which the same command resumes; "
        "or a .json file in such a folder. By default one under runs/.",
    ),
]
TrustUnchanged = Annotated[
    bool,
    typer.Option("--trust-unchanged", help="Resume though a bot plays stored deals differently."),
]


def _result_file(kind: str, out: Path | None, *settings: Any) -> Path:
    """Where the JSON goes. The games so far are stored beside it."""
    out = out or Path("runs", f"{kind}-{digest(json.dumps(settings).encode())[:8]}")
    file = out if out.suffix.lower() == ".json" else out / f"{kind}.json"
    if file.expanduser().parent.is_file():
        raise OptionError(f"--out {out}: {file.parent} is a file; name a folder, or a .json file")
    common.refuse_to_lose("--out", file)
    return file.expanduser().absolute()


def benchmark(
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT", help="A name, FILE.onnx, FILE.py:Class, a folder or a zip."
        ),
    ],
    game: Annotated[
        str | None,
        typer.Option(help="Play this game's newest suite.", show_default=common.DEFAULT_GAME),
    ] = None,
    suite: Annotated[str | None, typer.Option(help="Or a suite by the name in a result.")] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Play a fixed eighth, under another suite name.")
    ] = False,
    deals: Annotated[
        int | None, typer.Option(help="Play only the first so many deals of each scenario.")
    ] = None,
    over_seeds: Annotated[
        bool,
        typer.Option(
            "--over-seeds",
            help="The agents are training seeds of one method; give their interquartile mean.",
        ),
    ] = False,
    out: Out = None,
    workers: runs.Workers = None,
    ray: runs.Ray = None,
    trust_unchanged: TrustUnchanged = False,
    as_json: common.AsJson = False,
) -> None:
    """Score an agent on a frozen suite, so that others can compare their results with yours."""
    if over_seeds and len(agents) < FEWEST_SEEDS:
        raise OptionError(f"--over-seeds needs at least {FEWEST_SEEDS} agents, one for each seed")
    if not over_seeds and len(agents) > 1:
        raise OptionError("give one agent, or add --over-seeds if these are seeds of one method")
    file = _result_file("benchmark", out, agents, game, suite, quick, deals)
    subset: dict[str, Any] = {"suite": suite, "quick": quick, "deals": deals, "out": file.parent}
    where: dict[str, Any] = {"workers": workers, "ray": ray, "trust_unchanged": trust_unchanged}
    enter(agents)  # a misspelt last seed should not wait for the others' games
    results = []
    for agent in agents:
        with runs.showing_progress(advice="") as progress:
            results.append(run_benchmark(agent, game, **subset, **where, progress=progress))
        if not results[-1].score:
            break
    data, report = results[-1].to_dict(), results[-1].report
    if over_seeds and results[-1].score:
        report = report_over_seeds(results)
        data = {"kind": "benchmark over seeds", "format": BENCHMARK_FORMAT, "suite": data["suite"]}
        data |= {"score": interquartile_mean(results).to_dict(), "answer": report.answer[0]}
        data |= {"seeds": [each.to_dict() for each in results]}
    write_json(file, data)
    common.report(data, runs.readable(report), as_json)
    if as_json and not data["score"]:
        common.say(data["answer"], stderr=True)
    common.say(f"Result: {file}", stderr=as_json)
    if not data["score"]:
        raise typer.Exit(1)


def crossplay(
    agents: Annotated[list[str], typer.Argument(help="Two or more.")],
    deals: Annotated[int, typer.Option(help="How many deals each match has.")] = 250,
    game: common.GameName = common.DEFAULT_GAME,
    players: common.Players = None,
    components: common.ComponentFile = None,
    settings: common.Settings = None,
    seed: evaluate.Seed = HELD_OUT,
    picture: Annotated[
        Path | None,
        typer.Option(help="The heat map, as .png, .svg or .pdf.", show_default="beside the result"),
    ] = None,
    out: Out = None,
    workers: runs.Workers = None,
    ray: runs.Ray = None,
    trust_unchanged: TrustUnchanged = False,
    as_json: common.AsJson = False,
) -> None:
    """Play each agent against a table of each other; rank them, and point out cycles."""
    from future_energy_env.arena.evaluation.heat_map import picture_format  # slow to import

    variant = common.make_game(game, players, components, settings)
    file = _result_file("crossplay", out, agents, variant.describe(), deals, seed)
    picture = (picture or file.with_suffix(".png")).expanduser().absolute()
    picture_format(picture)
    where: dict[str, Any] = {"workers": workers, "ray": ray, "trust_unchanged": trust_unchanged}
    dealing: dict[str, Any] = {"deals": deals, "seed": evaluate.parse_seed(seed)}
    with runs.showing_progress(advice="") as progress:
        result = cross_play(agents, variant, **dealing, **where, out=file.parent, progress=progress)
    write_json(file, data := result.to_dict())
    common.report(data, runs.readable(result.report), as_json)
    result.save_picture(picture)
    common.say(f"Result: {file}\nPicture: {picture}", stderr=as_json)
