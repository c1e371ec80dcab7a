"""Putting a page together as one file, which may load nothing and run only its own script."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2

from future_energy_env.core.game import Game
from future_energy_env.drawing import TOP
from future_energy_env.table.content import key_data

_WEB = Path(__file__).parent / "web"
_SCRIPTS = {"table": ("moves.js", "table.js"), "replay": ("chart.js", "review.js", "replay.js")}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_WEB), autoescape=True, undefined=jinja2.StrictUndefined
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def _joined(*names: str) -> str:
    return "\n".join((_WEB / name).read_text(encoding="utf-8") for name in names)


def _permit(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def render_page(name: str, title: str, game: Game, data: dict[str, Any]) -> str:
    style, data = _joined("style.css"), {**data, "key": key_data(game), "headerHeight": TOP - 8}
    script = _joined("common.js", "camera.js", "board.js", *_SCRIPTS[name])
    policy = (
        f"default-src 'none'; script-src {_permit(script)}; style-src {_permit(style)}; "
        "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'"
    )
    template = _TEMPLATES.get_template(f"{name}.html")
    return template.render(title=title, data=data, style=style, script=script, policy=policy)
