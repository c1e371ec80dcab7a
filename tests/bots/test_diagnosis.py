"""A bot that was made on another machine plays, or is told the likely cause."""

import sys

import pytest

import future_energy_env as fe
from future_energy_env.arena import check_entrant, run_tournament
from future_energy_env.bots.folders import BotFolder
from tests.arena.helpers import need, short_game, write_folder, write_program

pytestmark = pytest.mark.only_if(sys.platform == "linux", reason="starts Linux's programs")
GAME = short_game(num_players=2, max_rounds=1)


def test_scripts_and_paths_from_windows_play(tmp_path):
    bot = write_program(tmp_path / "src").parent
    (bot / "src/bot.toml").unlink()
    files = {
        "bot.toml": "build = ['sh', 'make.sh']\nrun = ['.\\start', 'src\\bot.py']\n",
        "make.sh": "cd src\ntouch made\n",
        "start": "#!/bin/sh\ntest -f src/made || exit 1\nexec python3 -S $1\n",
    }
    for name, text in files.items():
        (bot / name).write_text(text, "utf-8-sig", newline="\r\n")
    assert check_entrant(bot, GAME, deals=1).passed


@pytest.mark.parametrize(
    ("written", "here"),
    [
        ("bin\\bot.exe lib\\a.txt", "{folder}/bin/bot lib/a.txt"),
        ("python.exe .\\bin\\bot", "{python} ./bin/bot"),
        ("java.exe -cp lib\\*;bin;. Bot", "java -cp lib/*:bin:. Bot"),
        ("g++ -o bin\\new --pattern \\d;x\\y", "g++ -o bin/new --pattern \\d;x\\y"),
    ],
)
def test_a_command_written_on_windows_is_read_as_it_was_meant(tmp_path, written, here):
    write_folder(write_program(tmp_path) / "lib", a_txt="")
    (write_folder(tmp_path / "bin") / "bot").touch()
    folder = BotFolder(tmp_path)
    expected = here.format(folder=folder.path, python=sys.executable)
    assert " ".join(folder.command(written.split())) == expected


# The command, its one file and that file's content, and the cause that is named.
BROKEN = [
    (["./bot"], "bot", "MZ", "is a program for Windows"),
    (["./bot"], "bot.exe", "MZ", "has only ./bot.exe"),
    (["./bot"], "bot.cpp", "", "has no './bot', and no build made it"),
    (["bot.py"], "bot.py", "import sys", "has no first line such as #!/bin/sh"),
    (["./bot"], "bot", "#!/opt/brew/python3.9\n", "'/opt/brew/python3.9' is not installed here"),
    (["./bot"], "bot", "#!/usr/bin/env nodejs99\n", "'nodejs99' is not installed here"),
    (["C:\\Python311\\python.exe", "bot.py"], "bot.py", "", "author's machine; write 'python'"),
    (["py", "bot.py"], "bot.py", "", 'write "python"'),
    (["python bot.py"], "bot.py", "", "a string of its own"),
    (["python", "bot.py"], "Bot.py", "", "'bot.py' is spelt 'Bot.py'"),
    (["python", "bot.py"], "bot.py", "", "must go on reading and answering"),
    (["python", "bot.py"], "bot.py", "print('{\\n}')", "all on one line"),
    (["python", "bot.py"], "bot.py", "import os; os.write(1, b'\"L\\xfcbeck\\n')", "write UTF-8"),
    (["python", "bot.py"], "bot.py", "open('log', 'w')", "can write only to /tmp"),
    (["sh", "-c", "read line; printf {}; read line"], "x", "", "with a line end and a flush"),
]


def test_each_bot_that_does_not_start_is_told_the_likely_cause(tmp_path):
    need("bwrap")
    for number, (command, name, text, _) in enumerate(BROKEN):
        folder = write_folder(tmp_path / "in" / f"{number:02}", bot_toml=f"run = {command}")
        (folder / name).write_text(text)
    (write_folder(tmp_path / "in" / "99") / "bot.toml.txt").touch()
    with pytest.raises(fe.AgentError) as error:
        run_tournament(tmp_path / "in", GAME, start_time=3, out=tmp_path / "run")
    causes = [*(cause for *_, cause in BROKEN), "rename 'bot.toml.txt'"]
    told = [failure.cause for failure in sorted(error.value.failures)]
    assert [said for said, cause in zip(told, causes, strict=True) if cause not in said] == []
