"""A run that fails says why, and leaves either a run that can go on or nothing."""

import contextlib
import resource
import shutil
import signal

import pytest

import future_energy_env as fe
from future_energy_agents.policy.file import PolicyFile
from future_energy_training import make_settings, resume, train
from future_energy_training.runs.folder import ScalarLog

pytestmark = pytest.mark.slow
TINY = {"game": "powerline", "game_options": {"num_players": 2}, "steps": 32, "num_envs": 4}
TINY |= {"rollout_steps": 4, "batch_size": 16, "trunk_width": 8, "head_width": 32}
TINY |= {"evaluation_deals": 2, "checkpoint_every": 16}
BOT = """
import future_energy_env as fe

class Broken(fe.Agent):
    def act(self, view):
        raise fe.DataError("its weights do not load")

class ForTwo(Broken):
    def start(self, game, player, seed):
        if game.num_players != 2:
            raise fe.AgentError("only for two")
"""


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    path = tmp_path_factory.mktemp("bot") / "bot.py"
    path.write_text(BOT)
    return path


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    options = {"num_players": 2, "boards": None}
    components = fe.load_game("powerline").ruleset.component_file
    variants = [{"options": {"components": components}}]
    settings = make_settings(**TINY | {"game_options": options, "variants": variants})
    return train(settings, tmp_path_factory.mktemp("run")).parent


@pytest.fixture
def run(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "run")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextlib.contextmanager
def no_file_larger_than(size):
    """Writing then fails halfway, as it does on a full disk."""
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_run_stores_none_and_its_variants_components(run):
    settings = make_settings(run / "settings.toml")
    assert settings.game_options["boards"] is None
    assert settings.variants[0].options["components"] == fe.load_game("powerline").components
    assert PolicyFile(run / "policy.onnx").header["settings"]["variants"][0]["options"] == {}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (lambda bot: {"evaluate_against": ["self"]}, "a curve needs a rival"),
        (lambda bot: {"teacher": "self", "imitation_steps": 8}, "nothing to teach"),
        (lambda bot: {"evaluate_against": [f"{bot}:Broken"]}, "do not load"),
        (lambda bot: {"opponents": {f"{bot}:Broken": 1}}, "do not load"),
        (lambda bot: {"teacher": f"{bot}:Broken", "imitation_steps": 8}, "do not load"),
        (
            lambda bot: {
                "opponents": {f"{bot}:ForTwo": 1},
                "variants": [{"weight": 1e-9, "options": {"num_players": 3}}],
            },
            "only for two",
        ),
    ],
    ids=["against self", "taught by self", "evaluation", "opponent", "teacher", "variant"],
)
def test_a_run_that_fails_before_it_has_learnt_leaves_nothing(tmp_path, bot, changes, message):
    with pytest.raises(fe.InputError, match=message):
        train(make_settings(**TINY, **changes(bot)), tmp_path / "runs" / "mine")
    assert not list(tmp_path.iterdir())


def test_it_takes_nothing_of_the_users_along(tmp_path, bot):
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(fe.InputError, match="do not load"):
        train(make_settings(**TINY, opponents={f"{bot}:Broken": 1}), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["checkpoint.zip", "policy.onnx"])
def test_a_model_that_is_in_the_folder_already_is_not_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(fe.OptionError, match=f"{name} would be replaced"):
        train(make_settings(**TINY), tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_a_run_that_fails_later_is_kept(tmp_path):
    def fail(done, total):
        if done > 16:
            raise RuntimeError("enough")

    with pytest.raises(RuntimeError, match="enough"):
        train(make_settings(**TINY), tmp_path, fail)
    assert {"settings.toml", "checkpoint.zip"} <= {path.name for path in tmp_path.iterdir()}


def test_a_resume_that_cannot_load_changes_nothing(run):
    (run / "snapshots" / "000000000016.pt").unlink()
    before = contents(run)
    with pytest.raises(fe.DataError, match=r"16\.pt: missing or damaged"):
        resume(run, steps=64)
    assert contents(run) == before


@pytest.mark.parametrize("name", ["snapshots/000000000032.pt", "checkpoint.zip"])
def test_a_file_that_cannot_be_written_is_named_and_the_last_checkpoint_stays(run, name):
    before, failing = (run / "checkpoint.zip").read_bytes(), name.replace("32", "48")
    with (
        pytest.raises(fe.DataError, match=f"{failing}: cannot be written: File too large"),
        no_file_larger_than((run / name).stat().st_size - 2000),
    ):
        resume(run, steps=48)
    assert (run / "checkpoint.zip").read_bytes() == before
    assert [path.name for path in run.rglob(".*")] in ([], [".lock"])


def test_a_log_that_cannot_be_written_is_named(tmp_path):
    log = ScalarLog(tmp_path)
    with pytest.raises(fe.DataError, match=r"tfevents.*cannot be written"), no_file_larger_than(50):
        log.write({"loss": 1.0}, 0)
