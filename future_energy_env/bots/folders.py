"""`BotFolder`: a private copy of a folder or zip that holds `bot.toml`."""

import dataclasses
import os
import shutil
import sys
import tempfile
import weakref
from pathlib import Path
from typing import Annotated, Self

import pydantic

from future_energy_env.bots.limits import Fault, Limits
from future_energy_env.bots.process import BotProcess
from future_energy_env.bots.unpacking import MANIFEST, digest_of, unpack
from future_energy_env.io.errors import AgentError, InputError
from future_energy_env.io.files import read_toml
from future_energy_env.io.schema import Name, Schema, sized, validate

_BUILD_MEMORY = 4096  # megabytes, at least: a compiler needs far more than what it makes

Words = Annotated[list[str], sized(1, 1000)]


class Manifest(Schema):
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


def _temporary_folder(owner: object) -> Path:
    """It lasts as long as `owner` does in this process."""
    folder, process = Path(tempfile.mkdtemp(prefix="future-energy-")).resolve(), os.getpid()

    def remove() -> None:
        if os.getpid() == process:  # and not a fork of it
            shutil.rmtree(folder, ignore_errors=True)

    weakref.finalize(owner, remove)
    return folder


class BotFolder:
    """A bot is built and run in the copy, so that nothing it writes changes what was handed in."""

    def __init__(self, source: Path) -> None:
        self.source = source.expanduser().absolute()
        self.path = _temporary_folder(self) / "bot"
        try:
            unpack(self.source, self.path)
            self.manifest = validate(Manifest, read_toml(self.path / MANIFEST), place=MANIFEST)
        except InputError as error:
            problem = str(error).replace(str(self.path / MANIFEST), MANIFEST)
            raise AgentError(f"{source}: {problem}") from None
        self.digest = digest_of(self.path)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    def command(self, words: list[str]) -> list[str]:
        """A program in the folder needs no "./" in front, and may be spelt as on Windows."""
        if words[0] in ("python", "python3"):
            return [sys.executable, *words[1:]]
        own = self.path / words[0].replace("\\", "/")
        return [str(own), *words[1:]] if os.path.isfile(own) else words  # noqa: PTH113 (never raises)

    def build(self, limits: Limits) -> None:
        """Once for all who share the copy. Raises `Fault`."""
        built = self.path.with_name("built")
        if not self.manifest.build or built.exists():
            return
        memory = limits.memory and max(limits.memory, _BUILD_MEMORY)
        roomy = dataclasses.replace(limits, memory=memory)
        process = BotProcess(self.command(self.manifest.build), self.path, roomy, builds=True)
        try:
            process.wait(limits.start_time)
        except Fault as fault:
            message = f"its build failed: {fault.message}"
            raise Fault(fault.kind, message, process.close().output) from None
        finally:
            process.close()
        built.touch()
