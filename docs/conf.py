"""Sphinx's settings for `make docs`.

The pages are plain Markdown, with no Sphinx directive in them. The navigation is read from the
README's table of pages, and the reference is written from the docstrings of the public names.
"""

import re
import shutil
import sys
from pathlib import Path

from sphinx.ext.napoleon.docstring import GoogleDocstring

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from future_energy_env import __version__  # noqa: E402
from tests.test_interface import PACKAGES, UNEXPORTED, is_public  # noqa: E402

project, release = "future-energy-env", __version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/reference/*.rst"]
exclude_patterns = [".*", "runs", "site"]

myst_enable_extensions = ["html_image"]
myst_heading_anchors = 4

default_role = "literal"  # so that `name` in a docstring means what it means in Markdown
add_module_names = False
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints_format = "short"
python_use_unqualified_type_names = True
python_maximum_signature_line_length = 100

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = html_copy_source = False

LIBRARY_BASES = (
    "object,tuple,BaseException,BaseModel,Env,VectorEnv,AECEnv,ParallelEnv,VecEnv,Module,"
    "BasePolicy,MaskableActorCriticPolicy,pybind11_object,Bot,ABC,Generic"
)


def write_reference(app):
    """A page for each public package, and one for the classes that are reached by name."""
    folder = ROOT / "docs" / "reference"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    inherited = f"   :inherited-members: {LIBRARY_BASES}\n"
    pages = {name: f".. automodule:: {name}\n{inherited}" for name in PACKAGES}
    classes = (f".. autoclass:: {name}\n{inherited}" for name in UNEXPORTED)
    pages["Environments and agents"] = "\n".join(classes)
    for title, body in pages.items():
        file = folder / f"{title.lower().replace(' ', '_')}.rst"
        file.write_text(f"{title}\n{'=' * len(title)}\n\n{body}", "utf-8")


def toctree(pages, *options):
    return "\n".join(["\n```{toctree}", *options, "", *pages, "```\n"])


def add_navigation(app, page, source):
    if page == "README":
        table = source[0].partition("\n## Manual\n")[2]
        for reader, links in re.findall(r"(?m)^\| (.+?) \| (\[.*) \|$", table):
            pages = [f"{name} <{to}>" for name, to in re.findall(r"\[(.+?)\]\((.+?)\.md\)", links)]
            source[0] += toctree(pages, ":hidden:", f":caption: {reader}")
    elif page == "docs/api":
        source[0] += toctree(["reference/*"], ":glob:", ":maxdepth: 2")


def skip_internal(app, kind, name, value, skip, options):
    owner = app.env.current_document.autodoc_class
    return None if is_public(owner, name) else True


def describe_fields(app, kind, name, value, options, lines):
    """A pydantic model's fields have descriptions in place of docstrings."""
    for key, field in getattr(value, "model_fields", {}).items() if kind == "class" else ():
        lines += ["", f".. attribute:: {key}", f"   :value: {field.default!r}"]
        lines += ["", f"   {field.description or ''}"]


def read_sections(app, kind, name, value, options, lines):
    """Google's style. Not for attributes, where all before a colon would be taken for the type."""
    if kind not in ("attribute", "property"):
        lines[:] = GoogleDocstring(lines, what=kind, name=name, obj=value).lines()


def open_at_the_readme(app, error):
    if not error:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app):
    app.connect("builder-inited", write_reference)
    app.connect("source-read", add_navigation)
    app.connect("autodoc-skip-member", skip_internal)
    app.connect("autodoc-process-docstring", describe_fields)
    app.connect("autodoc-process-docstring", read_sections, priority=100)
    app.connect("build-finished", open_at_the_readme)
