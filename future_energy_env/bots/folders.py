"""`BotFolder`: a private copy of a folder or zip that holds `bot.toml`."""

import copy
import dataclasses
import itertools
import os
import re
import sys
from pathlib import Path
from typing import Annotated, Self

import pydantic

from future_energy_env.bots import fingerprints
from future_energy_env.bots.diagnosis import why_it_cannot_run
from future_energy_env.bots.limits import Fault, Limits
from future_energy_env.bots.process import BotProcess
from future_energy_env.bots.unpacking import MANIFEST, mend_scripts, unpack
from future_energy_env.io.errors import AgentError, InputError
from future_energy_env.io.files import read_toml, temporary_folder
from future_energy_env.io.schema import Name, Schema, sized, validate

_BUILD_MEMORY = 4096  # megabytes, at least: a compiler needs far more than what it makes
_PYTHON = ("python", "python3")
_WINDOWS_PROGRAMS = (".exe", ".bat", ".cmd")
_CLASS_PATH_FLAGS = ("-cp", "-classpath", "--class-path")  # Java's; each system has its separator

Words = Annotated[list[str], sized(1, 1000)]


class Manifest(Schema):
    """The contents of bot.toml."""

    name: Name | None = None
    run: Words | None = None
    python: str | None = None
    build: Words | None = None
    observation: bool = False

    @pydantic.field_validator("run", "build", mode="before")
    @classmethod
    def _is_no_shell_line(cls, words: object) -> object:
        if isinstance(words, str) or "\\x00" in repr(words):
            raise ValueError('should be a list of words, such as ["node", "bot.js"]')
        return words

    @pydantic.model_validator(mode="after")
    def _starts_one_way(self) -> Self:
        if (self.run is None) == (self.python is None):
            raise ValueError('needs one of run = ["node", "bot.js"] and python = "bot.py:MyBot"')
        return self


class BotFolder:
    """A bot is built and run in the copy, so that nothing it writes changes what was handed in."""

    def __init__(self, source: Path) -> None:
        self.source = source.expanduser().absolute()
        self.path = temporary_folder(self) / "bot"
        try:
            unpack(self.source, self.path)
            self.manifest = validate(Manifest, read_toml(self.path / MANIFEST), place=MANIFEST)
        except InputError as error:
            problem = str(error).replace(str(self.path / MANIFEST), MANIFEST)
            raise AgentError(f"{source}: {problem}") from None
        self.digest = fingerprints.of_folder(self.path)
        mend_scripts(self.path)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BotFolder):
            return NotImplemented
        return (self.source, self.digest) == (other.source, other.digest)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    def command(self, words: list[str]) -> list[str]:
        """The words of bot.toml as this system needs them, on whichever they were written."""
        arguments = [
            os.pathsep.join(map(self._local, re.split(r";|:(?!\\)", word)))
            if flag in _CLASS_PATH_FLAGS
            else self._local(word)
            for flag, word in itertools.pairwise(words)
        ]
        return [self._program(self._local(words[0])), *arguments]

    def _local(self, word: str) -> str:
        """With slashes for backslashes, if it is a path into the bot's folder."""
        first, backslash, _ = word.partition("\\")
        is_path = backslash and first and os.path.isdir(self.path / first)  # noqa: PTH112 (never raises)
        return word.replace("\\", "/") if is_path and ":" not in first else word

    def _program(self, name: str) -> str:
        """One in the folder needs no "./" in front, and ".exe" may be there or not."""
        bare = re.sub(r"(?i)\.exe$", "", name)
        if bare in _PYTHON:
            return sys.executable
        is_windows = sys.platform == "win32"
        for file in (*(bare + end for end in _WINDOWS_PROGRAMS if is_windows), name, bare):
            if os.path.isfile(self.path / file):  # noqa: PTH113 (never raises)
                return str(self.path / file)
        return name if is_windows else bare

    def in_place(self) -> Self:
        """The same bot where its author keeps it, if it runs there as it is. For a debugger."""
        original = copy.copy(self)
        if (self.source / MANIFEST).is_file() and not self.manifest.build:
            original.path = self.source.resolve()
        return original

    def explained(self, fault: Fault, words: list[str], limits: Limits) -> Fault:
        """The fault of a command that ended at once, with its likely cause if we can tell."""
        search_path = limits.sandbox.variables()["PATH"] if limits.sandbox else None
        named = [sys.executable, *words[1:]] if self._program(words[0]) == sys.executable else words
        cause = fault.kind == "exit" and why_it_cannot_run(named, self.path, search_path)
        return Fault("exit", f"cannot start {words[0]!r}: {cause}") if cause else fault

    def build(self, limits: Limits) -> None:
        """Run its `build`, unless a process that shares the copy has done so. Raises `Fault`."""
        built = self.path.with_name("built")
        if not self.manifest.build or built.exists():
            return
        memory = limits.memory and max(limits.memory, _BUILD_MEMORY)
        generous = dataclasses.replace(limits, memory=memory)
        process = BotProcess(self.command(self.manifest.build), self.path, generous, builds=True)
        try:
            process.wait(limits.start_time)
        except Fault as fault:
            cause = self.explained(fault, self.manifest.build, limits).message
            message = f"its build failed: {cause}"
            raise Fault(fault.kind, message, process.close().output) from None
        finally:
            process.close()
        built.touch()
