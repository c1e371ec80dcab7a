"""Loading a user's class of rules: its options, its digest, and how it reaches other processes."""

import collections
import dataclasses
import enum
import importlib
import json
import pickle
import runpy
import sys
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.core.user_rules import values
from future_energy_env.core.user_rules.code import load_code, stored_code
from future_energy_env.core.user_rules.digest import Reach
from future_energy_env.io.schema import validate
from tests.support import run_python

RULES = """
from __future__ import annotations
import dataclasses, functools, pathlib
from typing import ClassVar, Literal
import prices
from future_energy_env.core.user_rules.code import UserRules

BONUS = int(pathlib.Path(__file__).with_name("bonus.txt").read_text())

@dataclasses.dataclass
class Card:
    value: int

@functools.cache
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)

class Mine(UserRules):
    size: int = 3
    side: Literal["left", "right"] = "left"
    names: ClassVar[set] = {"a", "b", "c"}

    @functools.cached_property
    def card(self):
        return Card(fib(self.size + 4))

    def worth(self):
        return self.card.value * prices.COAL // self.size + BONUS
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "prices.py").write_text("COAL = 3\n")
    (tmp_path / "bonus.txt").write_text("1")
    (tmp_path / "mine.py").write_text(RULES)
    return tmp_path / "mine.py"


def test_annotated_fields_are_options(file):
    schema = load_code(f"{file}:Mine").options_schema()
    assert validate(schema, {"size": 5}).model_dump() == {"size": 5, "side": "left"}
    with pytest.raises(fe.DataError, match="side"):
        validate(schema, {"side": "up"})
    assert "prices" not in sys.modules


def test_the_code_reaches_a_process_that_lacks_its_files(file):
    stamp = load_code(file).stamp
    sent = file.with_name("sent")
    sent.write_bytes(pickle.dumps({"rule": stamp}))
    for name in ("mine.py", "prices.py", "bonus.txt"):
        file.with_name(name).unlink()
    run_python(
        f"import pickle; code = pickle.load(open({str(sent)!r}, 'rb'))['rule'].code;"
        f"assert code.stamp == {str(stamp)!r} and code.instance({{}}).worth() == 14\n"
        "try: code.instance({'size': 0}).worth()\n"
        "except Exception as error: told = str(code.error(error, ''))\n"
        "assert told.startswith('mine.py, line 28'), told"
    )


@pytest.mark.parametrize("name", ["mine.py", "prices.py", "bonus.txt"])
def test_an_edit_to_anything_that_it_uses_changes_the_digest(file, name):
    stored, edited = json.loads(json.dumps(load_code(file).stamp)), file.with_name(name)
    assert stored_code(stored, file, "").stamp == stored
    edited.write_text(edited.read_text().replace("3", "4").replace("1", "2"))
    with pytest.raises(fe.DataError, match="edited"):
        stored_code(stored, file, "")


def test_the_digest_covers_every_row_of_a_librarys_table():
    def digest(rows):
        members = {"__module__": "numpy", "to_numpy": lambda _: np.array(rows), "columns": ["cost"]}
        table = type("DataFrame", (), members)()
        return Reach(type("Rules", (), {"cards": table})).digest

    assert digest([1, 2, 3]) == digest([1, 2, 3]) != digest([1, 5, 3])


def test_the_digest_is_the_same_however_the_file_is_saved_named_or_loaded(file, monkeypatch):
    digest, other = load_code(file).digest, file.with_name("my rules.py")
    other.write_bytes(b"\xef\xbb\xbf" + RULES.replace("\n", " \r\n").encode() + b"\r\n")
    assert load_code(other).digest == digest
    script = "import mine; from future_energy_env.core.user_rules.code import load_code"
    monkeypatch.setenv("PYTHONPATH", str(file.parent))
    run_python(f"{script}; assert load_code(mine.Mine).digest == {digest!r}")


def test_a_class_imported_before_an_edit_does_not_pass_for_the_edited_one(tmp_path):
    head = "from future_energy_env.core.user_rules.code import UserRules\nclass A(UserRules):\n"
    (file := tmp_path / "a.py").write_text(f"{head} def f(self): return 1")
    before = runpy.run_path(str(file))["A"]
    file.write_text(f"{head} def f(self): return 2")
    assert load_code(before).digest != load_code(file).digest


def test_a_neighbour_that_the_caller_imported_is_read_again_and_left_as_it_was(file, monkeypatch):
    monkeypatch.syspath_prepend(file.parent)
    old = importlib.import_module("prices")
    file.with_name("prices.py").write_text("COAL = 30\n")
    worth = load_code(file).instance({}).worth()
    assert sys.modules.pop("prices") is old and worth == 131


def test_a_file_may_name_itself_and_is_never_run_as_a_script(file):
    main = file.with_name("__main__.py")
    load = "from future_energy_env.core.user_rules.code import load_code\nload_code(__file__)\n"
    main.write_text(f"{RULES}\n{load}assert __name__ != '__main__'")
    assert load_code(main).instance({}).worth() == 14


def test_a_stored_name_runs_nothing(tmp_path):
    (file := tmp_path / "trap.py").write_text("raise SystemExit")
    with pytest.raises(fe.DataError, match="name them: --game"):
        stored_code(f"{file}:Trap", None, "--game")


def test_errors_name_the_file_and_line(file):
    code = load_code(file)
    with pytest.raises(ZeroDivisionError) as raised:
        code.instance({"size": 0}).worth()
    assert str(code.error(raised.value, "at move 3")).startswith("mine.py, line 28: ZeroDivision")
    for text, message in [("\nCOAL = (", "line 2: SyntaxError"), ("x", "line 1: NameError")]:
        file.with_name("prices.py").write_text(text)
        with pytest.raises(fe.RuleError, match=f"prices.py, {message}"):
            load_code(file)


class Suit(enum.Enum):
    RED = 1


class Pair(NamedTuple):
    suit: Suit
    rank: int


@dataclasses.dataclass(slots=True)
class Hand:
    cards: list


def test_values_survive_copying_sending_and_saving():
    classes, hand = {kind.__name__: kind for kind in (Suit, Pair, Hand)}, Hand([Pair(Suit.RED, 2)])
    value = {"z": [hand], "mover": hand, "sets": ({1, 2}, frozenset("a")), "by": {(1, 2): b"x"}}
    value |= {"n": np.int64(3), "f": Fraction(1, 3), "r": range(3), "c": collections.Counter("aab")}
    value |= {"d": collections.defaultdict(list, a=[1]), "q": collections.deque([1], 2)}
    saved = json.loads(json.dumps(values.to_json(value, classes), sort_keys=True))
    sent = values.from_bytes(values.to_bytes(value, classes), classes)
    for twin in (values.clone(value), sent, values.from_json(saved, classes)):
        assert twin == value and list(twin) == list(value) and twin["d"]["new"] == []
        assert twin["z"][0] is twin["mover"] is not hand
        del twin["d"]["new"]
    board = values.from_json(values.to_json(np.eye(2, dtype=np.int8), {}), {})
    assert board.dtype == np.int8 and board.tolist() == [[1, 0], [0, 1]]
    with pytest.raises(fe.DataError, match="damaged"):
        values.from_json({"@": "os.system", "items": ["true"]}, classes)


def test_a_key_may_be_added_to_a_saved_table_or_removed():
    saved = values.to_json({"z": 1, "y": 2, "x": 3}, {})
    del saved["y"]
    assert list(values.from_json(saved | {"a": 4}, {}).items()) == [("z", 1), ("x", 3), ("a", 4)]


def test_only_a_users_own_class_is_given_saved_fields():
    saved = {"@": "Counter", "pairs": [["a", 2]], "fields": [["items", 1]]}
    assert list(values.from_json(saved, {}).items()) == [("a", 2)]


@pytest.mark.parametrize("dtype", ["<U1000", "U", "(,"])
def test_a_saved_array_cannot_ask_for_much_memory(dtype):
    saved = {"@": "array", "dtype": dtype, "shape": [20_000], "items": [""] * 20_000}
    with pytest.raises(fe.DataError, match="damaged"):
        values.from_json(saved, {})


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\nraise SystemExit(0)", "line 2: SystemExit"), ("x = 1".encode("utf-16"), "as UTF-8")],
)
def test_a_file_that_exits_or_is_not_in_utf_8_is_refused(file, content, cause):
    file.write_bytes(content)
    with pytest.raises(fe.InputError, match=cause):
        load_code(file)
