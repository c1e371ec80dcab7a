"""The likely cause, in words for its author, when a bot crashes, or does not start or answer."""

import os
import re
import shutil
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from future_energy_env.bots.sandbox import package_folders
from future_energy_env.io.installed import is_library_path

_LAST_WORDS = 200
_LOG_END = 16 * 1024
_LAST_LINES = 40
# The line that names an error: as Python, Node and compilers, as Java, and as Rust print it.
_ERROR = re.compile(
    r'(?im)^.*error(\[\w+\])?:.*|(?<=^Exception in thread "main" ).*'
    r"|panicked at .*:$\n.*|panicked at .*"
)
# A place in the bot's own files, whose paths are relative. Python prints it before the error.
_PYTHON_FRAME = re.compile(r'(?m)^File "(\w[^":]*)", line (\d+)')
_FRAME = re.compile(r"(?m)^(?:at (?!java\.)(?:.*\()?|--> )(\w[\w./\\-]*\.\w+):(\d+)")
_FOREIGN_PROGRAMS = {
    b"MZ": ("win32", "Windows"),
    b"\xcf\xfa\xed\xfe": ("darwin", "macOS"),
    b"\xca\xfe\xba\xbe": ("darwin", "macOS"),
    b"\x7fELF": ("linux", "Linux"),
}
_SANDBOX_HINTS = {
    "Read-only file system|EROFS": "in the sandbox it can write only to /tmp",
    "name resolution|Network is unreachable|EAI_AGAIN|ENETUNREACH|resolve host": (
        "the sandbox has no network, so its folder must hold all that it needs"
    ),
}
_BUILD_HERE = "hand in its source, with a `build` in bot.toml"
_NAME_WHAT_RUNS_IT = 'name what runs it, as in run = ["python", "bot.py"]'

IDLE = "; it was not computing then, so look for a sleep, a wait, or a move that gets no answer"
NEVER_ANSWERED = (
    "; it was not computing then. Unless it sleeps, check that it reads one line at a time, and "
    "answers each on standard output with a line end and a flush"
)
ENDED_EARLY = "; it must go on reading and answering until its input ends"


def foreign_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The error's traceback, without the frames of our own packages."""
    ours, frames = package_folders(), traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not any(map(Path(frame.filename).is_relative_to, ours))]


def place_of_error(frames: Sequence[traceback.FrameSummary]) -> str:
    """As in "bot.py, line 12": the last frame in the user's own files, if any is."""
    # A library's generated or compiled code has names such as "<string>" and "numpy/mtrand.pyx".
    own = [f for f in frames if Path(f.filename).is_absolute() and not is_library_path(f.filename)]
    last = (own or frames)[-1]
    return f"{Path(last.filename).name}, line {last.lineno}"


def last_words(printed: bytes) -> str:
    """The line most likely to say what went wrong, as the end of a sentence."""
    lines = [line.strip() for line in printed[-_LOG_END:].decode(errors="replace").splitlines()]
    lines = [line for line in lines if line]
    if not lines:
        return ""
    # Compilers and interpreters follow the error with source lines, a stack or their version.
    ending = "\n".join(lines[-_LAST_LINES:])
    errors = [found for found in _ERROR.finditer(ending) if "aborting due to" not in found[0]]
    if not errors:
        return f"; it last printed: {lines[-1][:_LAST_WORDS]}"
    error = errors[-1]
    frames = _PYTHON_FRAME.findall(ending[: error.start()])[::-1]
    frames = _FRAME.findall(ending[error.end() :]) or frames
    place = " ({}, line {})".format(*frames[0]) if frames else ""
    return f"; it last printed: {' '.join(error[0].split())[:_LAST_WORDS]}{place}"


def sandbox_hint(message: str) -> str:
    """For an error that the bot would not have had on its author's own machine."""
    return next((f"; {h}" for sign, h in _SANDBOX_HINTS.items() if re.search(sign, message)), "")


def why_not_json(line: bytes) -> str:
    if line.decode(errors="replace").encode() != line or b"\0" in line:
        return "it must write UTF-8"
    if line.lstrip().startswith(b"{"):
        return "an answer is valid JSON, with double quotes, and all on one line"
    return (
        "standard output is only for answers, so print everything else on standard error "
        "(file=sys.stderr in Python, console.error in JavaScript, System.err in Java)"
    )


def why_it_cannot_run(words: Sequence[str], folder: Path, search_path: str | None) -> str | None:
    """What is wrong with a command that has failed, if its files show it.

    `search_path` is the sandbox's PATH, or None outside it.
    """
    for word in words:
        if twin := _in_another_case(word, folder):
            return f"{word!r} is spelt {twin!r} in its folder, and capitals count here"
    program = words[0].replace("\\", "/")
    if re.match("[A-Za-z]:/", program) and sys.platform != "win32":
        return f"that is a path on its author's machine; write {Path(program).stem!r}"
    if not (path := Path(os.path.realpath(folder / program))).is_relative_to(folder):
        return None  # this runs outside the sandbox, and must tell nothing of other files
    if os.path.isfile(path):  # noqa: PTH113 (never raises)
        return _why_not_executable(program, path, search_path)
    if os.path.isfile(bare := path.with_name(path.name.removesuffix(".exe"))):  # noqa: PTH113
        return None if bare.is_symlink() else _why_not_executable(bare.name, bare, search_path)
    if shutil.which(program.removesuffix(".exe"), path=search_path):
        return None
    if " " in program:
        return 'each word of a command is a string of its own, as in ["node", "bot.js"]'
    if os.path.isfile(folder / f"{program}.exe"):  # noqa: PTH113
        if sys.platform == "win32":
            return _why_not_executable(f"{program}.exe", folder / f"{program}.exe", search_path)
        return f"its folder has only {program}.exe, which is for Windows; {_BUILD_HERE}"
    if "/" in program:
        return f"its folder has no {program!r}, and no build made it"
    return _not_installed(program, search_path)


def _in_another_case(word: str, folder: Path) -> str | None:
    wanted = word.replace("\\", "/").removeprefix("./")
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*")]
    twins = (name for name in names if name.lower() == wanted.lower())
    return None if os.path.exists(folder / wanted) else next(twins, None)  # noqa: PTH110


def _why_not_executable(name: str, path: Path, search_path: str | None) -> str | None:
    with path.open("rb") as file:
        first_line = file.readline(256)
    for magic, (platform, system) in _FOREIGN_PROGRAMS.items():
        if first_line.startswith(magic):
            foreign = f"{name!r} is a program for {system}; {_BUILD_HERE}"
            return foreign if platform != sys.platform else None
    if sys.platform == "win32":
        if path.suffix.lower() in (".bat", ".cmd"):
            return None
        return f"Windows cannot start {name!r}; {_NAME_WHAT_RUNS_IT}"
    if not first_line.startswith(b"#!"):
        return (
            f"{name!r} is no program, and has no first line such as #!/bin/sh; {_NAME_WHAT_RUNS_IT}"
        )
    words = first_line[2:].decode(errors="replace").split()
    interpreter = next((w for w in words if Path(w).name != "env" and w[0] != "-"), "")
    if shutil.which(interpreter, path=search_path):
        return None
    return f"in the first line of {name!r}, {_not_installed(interpreter, search_path)}"


def _not_installed(program: str, search_path: str | None) -> str:
    if search_path and "/" not in program and shutil.which(program):
        return f"{program!r} is installed outside /usr, where the sandbox does not show it"
    is_python = re.fullmatch(r"py|python[\d.]*", Path(program).name.lower().removesuffix(".exe"))
    return f"{program!r} is not installed here" + ('; write "python"' if is_python else "")
