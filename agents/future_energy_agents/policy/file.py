"""The policy format: one ONNX file from `observation` to unmasked `logits` and `value`.

Its initializers are the network's weights under their own names, so that the compiled network and
a warm start can read them without looking at the graph. A plain file, without our header, plays any
game that fits its input and outputs.
"""

import functools
import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.batches import legal_pairs
from future_energy_agents.policy.checksum import BLANK_CHECKSUM, CHECKSUM_KEY, is_intact
from future_energy_agents.policy.external_data import read_whole
from future_energy_agents.policy.inputs import inputs_for, rule_values
from future_energy_agents.policy.network import TRUNK_ARRAYS, CompiledNetwork, Floats, network_from
from future_energy_env import DataError, Game, OptionError
from future_energy_env.core.backend import REWARDS
from future_energy_env.core.house_rules.rule import HOUSE_RULE, Additions
from future_energy_env.core.house_rules.ruleset import additions_of, without_house_rule
from future_energy_env.core.plain.flat import FlatGame
from future_energy_env.core.plain.ruleset import PlainRuleset
from future_energy_env.core.registry import find_ruleset, game_ids
from future_energy_env.core.ruleset import Ruleset
from future_energy_env.io.errors import listing
from future_energy_env.io.files import MEGABYTE, PathLike, check_format, errors_from
from future_energy_env.migrations import policies as old_policies

POLICY_FORMAT = 2
INPUT = "observation"
OUTPUTS = ("logits", "value")
WIN_CHANCES = "win_chances"  # an optional output: a column for each seat, from the observer on

_HEADER_KEY = "future_energy_env"
_PLAIN_HEADER: dict[str, Any] = {"kind": "policy", "format": POLICY_FORMAT}
_UNIT_KEY, _RULES_KEY = "value_unit", "rules"
_MAX_FILE = 512 * MEGABYTE
_MAX_INPUT = 1 << 25  # floats in one run, which a file's fixed number of rows must stay within
_SCALES = 1e-12, 1e12  # of rewards, so that float32 values can be divided by one
_ROWS_PER_CHUNK = 128  # observed at a time, so that they are still in the CPU's cache when scored
_ROWS_PER_ONNX_RUN = 32  # more would push the graph's per-action tables out of the cache
_NO_HEAD = 64  # head width of a network without heads: the default, so its kernels are shared
_PROBE_ROWS = 4
_TOLERANCE = 1e-4  # for rounding, relative to the largest output

# onnxruntime reports to its maker unless it finds this when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ.get("ORT_DISABLE_TELEMETRY") or "1"


class NetworkOutputs(NamedTuple):
    """A network's outputs: three arrays with an entry per legal action, then two per row."""

    rows: NDArray[np.int64]
    actions: NDArray[np.int64]
    logits: Floats
    values: Any  # None if the file has no such output
    win_chances: Floats | None


def _is_unit(reward: Any, scale: Any) -> bool:
    return reward in REWARDS and isinstance(scale, int | float) and _SCALES[0] < scale < _SCALES[1]


def metadata_for(
    game_id: str,
    provenance: Mapping[str, Any],
    reward: str | None = None,
    scale: float = 1.0,
    rules: Sequence[str] = (),
    additions: Additions = Additions(),  # noqa: B008 (it never changes)
) -> dict[str, str]:
    """The metadata entries of a new policy file. `with_checksum` completes the written file."""
    if reward is not None and not _is_unit(reward, scale):
        kinds = ", ".join(REWARDS)
        raise OptionError(f"reward is one of {kinds}, scaled above 0; not {reward!r} by {scale}")
    own: dict[str, Any] = {"kind": "policy", "format": POLICY_FORMAT, "game": game_id}
    own[_UNIT_KEY] = {"reward": reward, "scale": scale}
    own |= {_RULES_KEY: list(rules)} if rules else {}
    own |= {HOUSE_RULE: additions.to_data()} if any(additions) else {}
    for key, value in own.items():
        if provenance.get(key, value) != value:
            raise OptionError(f"provenance: the file's own {key!r} is {value!r}; use another key")
    try:
        return {_HEADER_KEY: json.dumps({**own, **provenance}), CHECKSUM_KEY: BLANK_CHECKSUM}
    except (TypeError, ValueError) as error:
        raise OptionError(f"provenance is stored as JSON: {error}") from None


def probes_for(size: int) -> Floats:
    """Random inputs of that width, to test whether two networks compute the same function."""
    return np.random.default_rng(0).random((_PROBE_ROWS, size), np.float32) ** 4


def agree(found: Floats, wanted: Floats) -> bool:
    """Whether two networks' outputs are equal but for rounding."""
    slack = _TOLERANCE * (1 + np.abs(wanted).max())
    return found.size == wanted.size and (np.abs(found.ravel() - wanted.ravel()) <= slack).all()


def _session(content: bytes) -> Any:
    import onnxruntime  # slow to import

    if os.environ.get("ORT_DISABLE_TELEMETRY") != "0":
        # For when it was imported before us, and for builds that ignore the variable.
        onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Cores are used by playing games side by side.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # With a fallback, a damaged file would be reported on standard output and tried again.
    return onnxruntime.InferenceSession(
        content, options, providers=["CPUExecutionProvider"], enable_fallback=False
    )


class PolicyFile:
    """A policy file, read and checked. Our own network runs compiled, and others in onnxruntime."""

    def __init__(self, path: PathLike, content: bytes | None = None) -> None:
        """`content` is that of a file which is still to be written."""
        self.path = path
        self._content = read_whole(path, _MAX_FILE) if content is None else content
        self._open()

    def _open(self) -> None:
        if not is_intact(self._content):
            raise DataError(f"{self.path}: damaged; its checksum does not match")
        try:
            self._session = _session(self._content)
            text = self._session.get_modelmeta().custom_metadata_map.get(_HEADER_KEY)
            self._is_plain = text is None
            self.header = _PLAIN_HEADER if text is None else json.loads(text)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise DataError(f"{self.path}: damaged, or not an ONNX file: {error}") from None
        with errors_from(self.path):
            self._format = check_format(self.header, "policy", POLICY_FORMAT)
            self.additions = Additions.from_data(self.header.get(HOUSE_RULE))
        if self._format == 1:
            self.header = old_policies.upgrade_header(self.header)
        ends = (*self._session.get_inputs(), *self._session.get_outputs())
        rules = self.header.get(_RULES_KEY)
        self.rules = tuple(map(str, rules)) if isinstance(rules, list) else ()
        self._widths = {end.name: end.shape[1:] for end in ends}
        self._outputs = [name for name in (*OUTPUTS, WIN_CHANCES) if name in self._widths]
        # Exporters fix the number of rows unless they are told otherwise.
        shape = next((end.shape for end in ends if end.name == INPUT and end.shape), [None])
        self._fixed_rows = shape[0] if isinstance(shape[0], int) and shape[0] > 0 else None
        if math.prod(size for size in shape if isinstance(size, int) and size > 0) > _MAX_INPUT:
            raise DataError(
                f"{self.path}: its input {shape} is too large; export it with fewer rows"
            )
        if self._is_plain:
            self._check_plain()

    def _check_plain(self) -> None:
        """Also measures the outputs' widths, which other exporters may leave open."""
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        if [(end.name, end.type) for end in inputs] != [(INPUT, "tensor(float)")] or not (
            OUTPUTS[0] in self._outputs and [*map(type, self._widths[INPUT])] == [int]
        ):
            found = [listing([f"{e.name} {e.type}{e.shape}" for e in s]) for s in (inputs, outputs)]
            raise DataError(
                f"{self.path}: a policy maps one input {INPUT!r} (rows × a fixed width, float32) "
                f"to the outputs {listing(OUTPUTS)}; this maps {found[0]:.300} to {found[1]:.300}"
            )
        results = self._run(np.zeros((1, self.num_inputs), np.float32), self._outputs)
        self._widths |= {name: list(result.shape[1:]) for name, result in results.items()}

    @functools.cached_property
    def network(self) -> CompiledNetwork | None:
        """The same function, several times as fast, if the file holds our own kind of network."""
        if self._outputs[:2] != list(OUTPUTS) or self._fixed_rows or self._is_plain:
            return None
        ruleset = self._layouts()
        arrays = self.arrays()
        if not arrays.keys() >= set(TRUNK_ARRAYS):
            return None
        layouts = self.additions.extend(ruleset.observation_layout, ruleset.action_layout)
        actions, probes = layouts[1], probes_for(self.num_inputs)
        if isinstance(ruleset, FlatGame):  # it has no action heads, so their weights were dropped
            empty = {"weights": 0, "embeddings": len(actions)}
            arrays |= {name: np.zeros((n, _NO_HEAD), np.float32) for name, n in empty.items()}
        if self._format == 1:
            blocks = [actions[action].block for action in range(len(actions))]
            evaluate = functools.partial(self._evaluate_tensors, probes)
            arrays |= old_policies.head_weights(self._model(), blocks, evaluate)
        network = network_from(arrays, *layouts, self.rules, WIN_CHANCES in self._outputs)
        if network is None or network.structure.observation_size != self.num_inputs:
            return None
        # The graph has the last word: someone may have edited it and left the weights alone.
        pairs = np.divmod(np.arange(len(probes) * len(actions)), len(actions))
        ours: Any = network.score_legal(probes, *pairs, with_chances=True)
        return network if all(map(agree, ours, self._run(probes, self._outputs).values())) else None

    def _layouts(self) -> type[Ruleset] | FlatGame:
        """Those of a `GameRules` follow from the file's widths, so the game need not be found."""
        name = self.header["game"]
        if name in game_ids() and not issubclass(ruleset := find_ruleset(name), PlainRuleset):
            return ruleset
        return FlatGame(name, self.num_inputs - len(self.rules), self._widths[OUTPUTS[0]][0], 0)

    def _model(self) -> Any:
        import onnx  # slow to import

        return onnx.load_from_string(self._content)

    def _evaluate_tensors(self, inputs: Floats, model: bytes, names: list[str]) -> Any:
        try:
            return _session(model).run(names, {INPUT: inputs})
        except Exception as error:
            raise DataError(f"{self.path}: cannot be run: {error}") from None

    @property
    def num_inputs(self) -> int:
        return int(self._widths[INPUT][0])

    def arrays(self) -> dict[str, Floats]:
        """The stored weights, by name."""
        from onnx.numpy_helper import to_array  # slow to import

        return {tensor.name: to_array(tensor) for tensor in self._model().graph.initializer}

    @property
    def unit_of_values(self) -> tuple[str | None, float]:
        """The kind of reward that its values predict, if known, and what that was multiplied by."""
        unit = self.header[_UNIT_KEY] if isinstance(self.header.get(_UNIT_KEY), dict) else {}
        reward, scale = unit.get("reward"), unit.get("scale", 1.0)
        return (reward, scale) if _is_unit(reward, scale) else (None, 1.0)

    def known_part(self, game: Game) -> Game:
        """The game as it sees it: without a house rule whose additions it was not trained with."""
        if self._is_plain and self._widths[OUTPUTS[0]] == [game.num_actions]:
            more = self.num_inputs - game.ruleset.observation_layout.size
            if not more or more == len(game.rule_names):
                return game
        return game if any(self.additions) else without_house_rule(game)

    def rules_in(self, game: Game) -> tuple[str, ...]:
        """The rules that end its input. A plain file reads none, or all as with `observe_rules`."""
        if not self._is_plain:
            return self.rules
        known = self.known_part(game)
        more = self.num_inputs - known.ruleset.observation_layout.size
        return known.rule_names if more and more == len(known.rule_names) else ()

    def check_fits(self, game: Game) -> None:
        if not self._is_plain and self.header.get("game") != game.name:
            other = self.header.get("game")
            raise DataError(f"{self.path}: a policy for {other!s:.60}, not {game.name}")
        if any(self.additions) and self.additions != additions_of(game):
            raise DataError(
                f"{self.path}: was trained under a house rule with {self.additions.features} "
                f"features and the actions {listing(self.additions.actions) or 'of the game'}; "
                "set that house_rule, with the same options"
            )
        game = self.known_part(game)
        inputs = game.ruleset.observation_layout.size + len(self.rules_in(game))
        for end, width in (INPUT, inputs), (OUTPUTS[0], game.num_actions):
            if self._widths.get(end) != [width]:
                found = self._widths.get(end, "none")
                raise DataError(f"{self.path}: {game.name} needs {end} of {width}, not {found}")
        if self.rules:
            with errors_from(self.path):
                rule_values(game, self.rules)

    def score_legal(
        self,
        game: Game,
        size: int,
        observe: Callable[[slice], tuple[Any, Any]],
        with_chances: bool = False,
    ) -> NetworkOutputs:
        """Score `size` rows, whose observations and masks `observe` gives a slice at a time.

        The answers of a house rule that it does not know all get the same logit.
        """
        parts, known = [], self.known_part(game)
        for first in range(0, max(1, size), _ROWS_PER_CHUNK):
            observations, masks = observe(slice(first, first + _ROWS_PER_CHUNK))
            if observations.shape != (len(masks), game.observation_size):
                raise OptionError(f"observations {observations.shape} do not fit the game")
            inputs = inputs_for(known, observations, self.rules_in(game))
            if known is game:
                part = self._score_part(inputs, masks, with_chances)
            else:
                part = self._score_part(inputs, masks[:, : known.num_actions], with_chances)
                rows, actions = legal_pairs(masks)
                logits = np.zeros(len(rows), np.float32)
                logits[actions < known.num_actions] = part.logits
                part = part._replace(rows=rows, actions=actions, logits=logits)
            parts.append(part._replace(rows=first + part.rows) if first else part)
        if len(parts) == 1:
            return parts[0]
        columns: Any = zip(*parts, strict=True)
        return NetworkOutputs._make(
            None if each[0] is None else np.concatenate(each) for each in columns
        )

    def _score_part(
        self, inputs: Floats, masks: NDArray[np.int8], with_chances: bool
    ) -> NetworkOutputs:
        inputs = np.require(inputs, np.float32, ("C", "W"))
        if [*masks.shape[1:]] != self._widths["logits"]:
            raise OptionError(f"masks {masks.shape} do not fit the game")
        rows, actions = legal_pairs(masks)
        if self.network:
            logits, values, chances = self.network.score_legal(inputs, rows, actions, with_chances)
            return NetworkOutputs(rows, actions, self.finite("logits", logits), values, chances)
        found = self._run(inputs, self._outputs)
        if found["logits"].shape != masks.shape:  # a file's stated shape binds nobody
            raise DataError(f"{self.path}: gives logits {found['logits'].shape}, not {masks.shape}")
        logits = self.finite("logits", found["logits"][rows, actions])
        return NetworkOutputs(rows, actions, logits, found.get("value"), found.get(WIN_CHANCES))

    def logits(self, observations: Floats) -> Floats:
        """The logits of all actions, legal or not, as onnxruntime computes them."""
        return self.finite("logits", self._run(observations, ["logits"])["logits"])

    def finite(self, name: str, results: Floats) -> Floats:
        if not np.isfinite(results).all():
            raise DataError(f"{self.path}: the policy gives {name} that are not finite")
        return results

    def _run(self, observations: Floats, outputs: Sequence[str]) -> dict[str, Floats]:
        size = self._fixed_rows or _ROWS_PER_ONNX_RUN
        parts = np.split(observations, range(size, len(observations), size))
        results = zip(*(self._run_part(part, outputs) for part in parts), strict=True)
        return dict(zip(outputs, map(np.concatenate, results), strict=True))

    def _run_part(self, observations: Floats, outputs: Sequence[str]) -> list[Floats]:
        given = len(observations)
        rows = self._fixed_rows or given
        if given < rows:
            observations = np.resize(observations, (rows, observations.shape[1]))
        try:
            results = self._session.run(outputs, {INPUT: observations})
        except Exception as error:
            raise DataError(f"{self.path}: cannot be run on {rows} rows: {error}") from None
        for name, result in zip(outputs, results, strict=True):
            if not isinstance(result, np.ndarray) or result.dtype.kind not in "biuf":
                raise DataError(f"{self.path}: its output {name} is not a tensor of numbers")
            if result.shape[:1] != (rows,):
                raise DataError(f"{self.path}: gives {name} of {result.shape} for {rows} rows")
        # A softmax would overflow in float16, and wrap round in a quantised network's integers.
        return [result[:given].astype(np.float32, copy=False) for result in results]

    def __deepcopy__(self, memo: dict[int, Any]) -> "PolicyFile":
        return self

    def __getstate__(self) -> tuple[PathLike, bytes]:
        return self.path, self._content

    def __setstate__(self, state: tuple[PathLike, bytes]) -> None:
        self.path, self._content = state
        self._open()
