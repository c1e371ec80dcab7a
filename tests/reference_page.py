"""Writes docs/reference.md from the docstrings of the public names: `make reference`."""

import enum
import functools
import inspect
import itertools
import pkgutil
import re
import textwrap

import griffe
import griffe2md
import jinja2

from tests.support import ROOT
from tests.test_interface import members, public_paths

PAGE = ROOT / "docs" / "reference.md"
UNDOCUMENTED = "**It has no docstring.**"
_TOP = """\
# Reference

Every public name, by the module to import it from. `make reference` writes this page from the
docstrings. The environments are usually made by `future_energy_v0.env()` or `gymnasium.make`, as in
[Environments](environments.md). `future-energy --help` lists the commands."""

_ENTRIES = """\
{% for each in section.value %}- `{{ each.$ }}`: {{ each.description | indent(2) }}
{% endfor %}"""
# griffe2md's own link each type to an anchor, which a page on GitHub lacks.
_TEMPLATES = {
    "docstring/parameters.md.jinja": _ENTRIES.replace("$", "name"),
    "docstring/attributes.md.jinja": _ENTRIES.replace("$", "name"),
    "docstring/raises.md.jinja": _ENTRIES.replace("- `", "Raises `").replace("$", "annotation"),
}
_ENVIRONMENT = griffe2md.prepare_env()
_ENVIRONMENT.loader = jinja2.ChoiceLoader([jinja2.DictLoader(_TEMPLATES), _ENVIRONMENT.loader])


def _render(template, **context):
    config = griffe2md.default_config
    return _ENVIRONMENT.get_template(f"{template}.md.jinja").render(config=config, **context)


@functools.cache
def _package(name):
    paths = [ROOT, ROOT / "agents", ROOT / "training"]
    return griffe.load(name, search_paths=paths, allow_inspection=False)


def _source(value):
    package, _, path = f"{value.__module__}.{value.__qualname__}".partition(".")
    return _package(package)[path]


def _text(source):
    if not source.has_docstring:
        return ""
    sections = source.docstring.parse("google", warnings=False)
    return re.sub(r"\n{3,}", "\n\n", _render("docstring", docstring_sections=sections)).strip()


def _signature(source, function):
    """With each default's value in place of a constant's name."""
    running = inspect.signature(function).parameters
    for parameter in source.parameters:
        if re.fullmatch(r"(\w+\.)?[A-Z_]+", str(parameter.default)):
            value = running[parameter.name].default
            parameter.default = str(value) if isinstance(value, enum.Enum) else repr(value)
    return _render("signature", function=source).strip()


def _is_ours(kind):
    return kind.__module__.startswith("future_energy")


def _owners(kind, key):
    return [k for k in kind.__mro__ if key in vars(k) or key in inspect.get_annotations(k)]


def _member(kind, owner, key):
    """Its head, such as `apply(action)`, and what is said of it."""
    source = _source(owner)[key]
    if field := getattr(kind, "model_fields", {}).get(key):
        return f"{key} = {field.default!r}", field.description
    head = f"{kind.__name__}.{key}" if "classmethod" in source.labels else key
    head += _signature(source, getattr(kind, key)) if source.is_function else ""
    returned = (
        source.annotation if str(source.annotation) not in ("None", "Any", "ClassVar") else None
    )
    if returned and len(str(returned)) < 40:
        head += f"{' ->' if source.is_function else ':'} {returned}"
    return head, _text(source)


def _members(kind, keys, public):
    """A line for each. Those that another public class or a library explains are only named."""
    inherited = {}
    for key in keys:
        for owner in _owners(kind, key):
            if owner is not kind and (owner in public or not _is_ours(owner)):
                if _member(owner, owner, key)[1] if _is_ours(owner) else _library_text(owner, key):
                    inherited.setdefault(_title(owner), []).append(f"`{key}`")
                    break
            elif (found := _member(kind, owner, key))[1]:
                yield f"- `{found[0]}`: {textwrap.indent(found[1], '  ').lstrip()}"
                break
        else:
            yield f"- `{key}`: {UNDOCUMENTED}"
    for title, names in inherited.items():
        yield f"- As in {title}: {', '.join(names)}."


def _library_text(owner, key):
    member = vars(owner).get(key)
    return inspect.isfunction(member) and member.__doc__


def _title(kind):
    if _is_ours(kind):
        return f"[`{kind.__name__}`](#{kind.__name__.lower()})"
    return f"`{kind.__module__.partition('.')[0]}`'s `{kind.__name__}`"


def entry(path, public=()):
    value, name = pkgutil.resolve_name(path), path.rpartition(".")[2]
    source, lines = _source(value), list(dict.fromkeys(members(path)))
    yield f"### {name}"
    is_class = inspect.isclass(value)
    # Other classes are made by a function, which their docstring names.
    if not is_class or name.endswith(("Env", "Agent", "LayoutPolicy")):
        function = value.__init__ if is_class else value
        if inspect.isfunction(function):
            call = name + _signature(_source(function), function)
            if not is_class and str(source.returns) != "None":
                call += f" -> {source.returns}"
            yield f"```text\n{textwrap.fill(call, 110, subsequent_indent='    ')}\n```"
    text = _text(source) or UNDOCUMENTED
    if is_class and issubclass(value, Exception):
        bases = (f"`{base.__name__}`" for base in value.__bases__)
        text += f" A kind of {' and '.join(bases)}."
    if keys := [line.rpartition(".")[2] for line in lines[1:] if " " not in line]:
        # Markdown would run two lists together, which suits attributes but not arguments.
        sections = source.docstring.parse("google", warnings=False) if source.docstring else []
        last = sections[-1].kind.value if sections else ""
        text += {"attributes": "\n", "parameters": "\n\nMembers:\n\n"}.get(last, "\n\n")
        text += "\n".join(_members(value, keys, public))
    yield text


def page():
    paths = public_paths()
    public = [pkgutil.resolve_name(path) for path in paths]
    contents, body = ["| Module | Names |", "|---|---|"], []
    for module, group in itertools.groupby(paths, lambda path: path.rpartition(".")[0]):
        names = [path.rpartition(".")[2] for path in group]
        links = (f"[{name}](#{name.lower()})" for name in names)
        contents.append(f"| `{module}` | {', '.join(links)} |")
        body.append(f"## `{module}`")
        body += [part for name in names for part in entry(f"{module}.{name}", public)]
    return "\n\n".join([_TOP, "\n".join(contents), *body]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
