"""The files that belong to a bot given as one file, as far as its source and options tell."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from future_energy_env.core.specs import is_file


def option_files(options: Mapping[str, object]) -> dict[str, Path]:
    """The options whose values name files."""
    paths = {key: Path(value) for key, value in options.items() if isinstance(value, str)}
    return {key: path.expanduser().resolve() for key, path in paths.items() if is_file(path)}


def code_files(path: Path | None) -> list[Path]:
    """An agent's file, and then the modules in its folder that it imports, directly or not."""
    if path is None:
        return []
    files = [path.expanduser().resolve()]
    folder = files[0].parent
    for file in files:
        for module in _imports(file, folder):
            for candidate in (module.with_name(f"{module.name}.py"), module / "__init__.py"):
                if candidate not in files and is_file(candidate):
                    files.append(candidate)
    return files


def named_files(code: list[Path]) -> list[Path]:
    """The files in a bot's folder that its code names in a string, such as its weights."""
    texts = {
        node.value
        for file in code
        for node in _nodes(file)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    inside = [text for text in sorted(texts) if not {"..", "/", "~"} & set(Path(text).parts)]
    return [path for text in inside if is_file(path := code[0].parent / text)]


def _imports(file: Path, folder: Path) -> Iterator[Path]:
    """Where each imported module, and each package above it, would lie under the folder."""
    for node in _nodes(file):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        level, prefix = getattr(node, "level", 0), getattr(node, "module", None) or ""
        for alias in node.names:
            place = file.joinpath(*[".."] * level).resolve() if level else folder
            for part in filter(None, f"{prefix}.{alias.name}".split(".")):
                place /= part
                if place.is_relative_to(folder):
                    yield place


def _nodes(file: Path) -> Iterable[ast.AST]:
    if file.suffix.lower() != ".py":
        return ()
    try:
        return ast.walk(ast.parse(file.read_bytes()))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return ()  # loading the bot reports it
