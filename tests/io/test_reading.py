"""Text as people save and paste it, and input far past a limit."""

import codecs
import json
import tomllib
import tracemalloc

import pydantic
import pytest

import future_energy_env as fe
from future_energy_env.io.files import MEGABYTE, read_bytes, read_json, read_text, read_toml
from future_energy_env.io.schema import parse_value
from future_energy_training.settings import TrainingSettings, make_settings
from tests.support import ROOT, run_python

RECORD = json.loads((ROOT / "tests/samples/format_1/future_energy.record.json").read_text("utf-8"))


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "file"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["5€", "é", "“Köln” – Évora"])
def test_even_a_short_text_is_read_as_it_was_written(saved, encoding, text):
    assert read_text(saved(text.encode(encoding)), MEGABYTE) == text


@pytest.mark.parametrize(
    "content",
    [
        "name = 'Köln'".encode("utf-16")[:-1],
        "name = 'Köln'".encode("utf-16-le"),
        codecs.BOM_UTF8 + "a = 'Köln'\n".encode() + "b = 'Évora'".encode("cp1252"),
        ("name = '東京、大阪。'\n" * 20).encode("shift_jis"),
    ],
    ids=["cut off", "unmarked UTF-16", "mixed", "Shift JIS"],
)
def test_no_encoding_is_guessed(saved, content):
    with pytest.raises(fe.DataError, match="save it as UTF-8"):
        read_text(saved(content), MEGABYTE)


def test_the_shipped_games_load_without_the_decoder():
    run_python(
        "import sys, future_energy_env as fe\n"
        "for name in fe.game_ids(): fe.load_game(name)\n"
        "assert 'bs4' not in sys.modules"
    )


def test_pasted_punctuation_is_mended_but_never_inside_a_text(saved):
    kept = "a\u00a0b “c” \u22121 # ’"
    texts = (
        f"b = \"{kept}\" # it's “\nc = '{kept}'\nd = \"\"\"\n\"{kept}\"\"\"\ne = '''\n'{kept}'''\n"
    )
    assert read_toml(saved(f"{texts}a\u00a0= [\u22121,\u2009“x y”, ‘z’]")) == {
        **tomllib.loads(texts),
        "a": [-1, "x y", "z"],
    }
    assert read_json(saved(f'{{“a”:\u00a0\u22121, "b": "\\"{kept}"}}')) == {
        "a": -1,
        "b": f'"{kept}',
    }
    assert parse_value("[\u22121,\u00a0“x”]") == [-1, "x"]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_toml, "a = 1\nb = 0,5", r"line 2.*in 'b = 0,5'"),
        (read_toml, "a \uff1d 1", r"U\+FF1D \(fullwidth equals sign\)"),
        (read_toml, "```toml\na = 1\n```", "line 1.*```toml"),
        (read_toml, "a = 1\x1a", r"U\+001A \(a control character\)"),
        (read_toml, r'a = "C:\Users\me"', "write / for each backslash"),
        (read_json, '{"a": 1,\n "b": True}', "line 2.*True"),
        (read_json, '{"a": [1,\n]}', "no comma may follow|trailing comma"),
        (read_json, "// mine\n{}", "such a comment is not allowed"),
        (make_settings, " \n", "is empty"),
        (read_json, '{"seed": 1, "b": 2, "seed": 3}', "the key 'seed' occurs twice"),
    ],
)
def test_a_slip_is_shown_with_its_cause(saved, read, text, message):
    with pytest.raises(fe.DataError, match=message):
        read(saved(text))


@pytest.mark.parametrize("header", [{"format": 1.0}, {"format": "1"}, {"kind": " RECORD "}])
def test_a_records_header_may_be_spelt_as_any_other_value(saved, header):
    found, clean = (fe.load_record(saved(json.dumps(RECORD | each))) for each in (header, {}))
    assert found.to_dict() == clean.to_dict()


def record_with(**changes):
    return lambda: json.dumps(RECORD | changes)


TOO_MUCH = {
    "two million numbers": (fe.load_record, lambda: str([1] * 2_000_000), "limit of 1,000,000"),
    "numbers for moves": (fe.load_record, record_with(actions=[1] * 200_000), "actions: goes over"),
    "a long move": (fe.load_record, record_with(actions=["x" * 20_000]), "actions: a text is over"),
    "nested lists": (fe.load_record, lambda: "[" * 200_000, "nested too deeply|not valid JSON"),
    "a long header": (make_settings, lambda: "[" + "a." * 100_000 + "a]", "limit of 100,000"),
    "a long key": (make_settings, lambda: '"a" . ' * 20_000 + "a = 1", "limit of 32 parts"),
    "nested tables": (make_settings, lambda: "a=" + "{a=" * 40 + "1" + "}" * 40, "32 levels"),
    "nested keys": (
        make_settings,
        lambda: "a=" + f"{{{'a.' * 30}a=" * 50 + "1" + "}" * 50,
        "deeply",
    ),
    "a long number": (make_settings, lambda: "seed = 0x" + "f" * 20_000, "seed: a number is far"),
}


@pytest.mark.parametrize("kind", TOO_MUCH)
def test_what_is_past_a_limit_is_refused_by_that_limit(saved, kind):
    read, text, message = TOO_MUCH[kind]
    with pytest.raises(fe.DataError, match=message):
        read(saved(text()))


def test_a_long_game_and_a_line_of_dots_are_within_the_limits(saved):
    assert len(fe.load_record(saved(record_with(actions=["pass"] * 300_000)())).actions) == 300_000
    assert read_toml(saved(f"# {'a.' * 99}\nb = [{'0.5, ' * 99}]")) == {"b": [0.5] * 99}


def test_a_list_or_table_of_faults_costs_one_message():
    faulty = {"opponents": dict.fromkeys(map(str, range(99)), "x"), "variants": [{"a": 1}] * 99}
    with pytest.raises(pydantic.ValidationError) as failure:
        TrainingSettings.model_validate(faulty)
    assert failure.value.error_count() == 2


def test_a_file_over_its_limit_is_not_read(saved):
    with (path := saved("")).open("r+b") as file:
        file.truncate(64 * MEGABYTE + 1)
    tracemalloc.start()
    with pytest.raises(fe.DataError, match="limit of 64 MB"):
        read_bytes(path, 64 * MEGABYTE)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < MEGABYTE
