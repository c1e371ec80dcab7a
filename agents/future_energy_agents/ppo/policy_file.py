"""The policy format: one ONNX file from `observation` to unmasked `logits` and `value`."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.ppo.seal import BLANK_SEAL, SEAL_KEY, is_intact
from future_energy_env import DataError, Game, OptionError
from future_energy_env.core.input.files import MEGABYTE, PathLike, blaming, check_format, read_bytes

POLICY_FORMAT = 1
INPUT = "observation"
OUTPUTS = ("logits", "value")

_HEADER_KEY = "future_energy_env"
_MAX_FILE = 512 * MEGABYTE
_ROWS_AT_ONCE = 32  # more would push the per-action tables out of the cache

# onnxruntime reports to its maker unless it finds this when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ.get("ORT_DISABLE_TELEMETRY") or "1"


def metadata_for(game_id: str, provenance: Mapping[str, Any]) -> dict[str, str]:
    own = {"kind": "policy", "format": POLICY_FORMAT, "game": game_id}
    for key, value in own.items():
        if provenance.get(key, value) != value:
            raise OptionError(f"provenance: the file's own {key!r} is {value!r}; use another key")
    try:
        return {_HEADER_KEY: json.dumps({**own, **provenance}), SEAL_KEY: BLANK_SEAL}
    except (TypeError, ValueError) as error:
        raise OptionError(f"provenance is stored as JSON: {error}") from None


class PolicyFile:
    def __init__(self, path: PathLike) -> None:
        self._path = path
        self._content = read_bytes(path, _MAX_FILE)
        self._open()

    def _open(self) -> None:
        import onnxruntime  # slow to import

        if os.environ.get("ORT_DISABLE_TELEMETRY") != "0":
            # For when it was imported before us, and for builds that ignore the variable.
            onnxruntime.disable_telemetry_events()
        if not is_intact(self._content):
            raise DataError(f"{self._path}: damaged; its checksum does not match")
        options = onnxruntime.SessionOptions()
        # Cores are used by playing games side by side.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                self._content, options, providers=["CPUExecutionProvider"]
            )
            text = self._session.get_modelmeta().custom_metadata_map.get(_HEADER_KEY, "null")
            self.header = json.loads(text)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise DataError(f"{self._path}: damaged, or not an ONNX file: {error}") from None
        with blaming(self._path):
            check_format(self.header, "policy", POLICY_FORMAT)
        ends = (*self._session.get_inputs(), *self._session.get_outputs())
        self._widths = {end.name: end.shape[1:] for end in ends}
        # Exporters fix the number of rows unless they are told otherwise.
        rows = next((end.shape[0] for end in ends if end.name == INPUT and end.shape), None)
        self._fixed_rows = rows if isinstance(rows, int) and rows > 0 else None

    def check_fits(self, game: Game) -> None:
        if self.header.get("game") != game.name:
            raise DataError(
                f"{self._path}: a policy for {self.header.get('game')}, not {game.name}"
            )
        for end, width in (INPUT, game.observation_size), (OUTPUTS[0], game.num_actions):
            if self._widths.get(end) != [width]:
                found = self._widths.get(end, "none")
                raise DataError(f"{self._path}: {game.name} needs {end} of {width}, not {found}")

    def logits(self, observations: NDArray[np.float32]) -> NDArray[np.float32]:
        size = self._fixed_rows or _ROWS_AT_ONCE
        parts = np.split(observations, range(size, len(observations), size))
        logits = np.concatenate([self._run(OUTPUTS[:1], part)[0] for part in parts])
        if not np.isfinite(logits).all():
            raise DataError(f"{self._path}: the policy gives logits that are not finite")
        return logits

    def _run(self, outputs: Sequence[str], observations: NDArray[np.float32]) -> list[NDArray[Any]]:
        given = len(observations)
        rows = self._fixed_rows or given
        if given < rows:
            observations = np.resize(observations, (rows, observations.shape[1]))
        try:
            results = self._session.run(outputs, {INPUT: observations})
        except Exception as error:
            raise DataError(f"{self._path}: cannot be run on {rows} rows: {error}") from None
        for name, result in zip(outputs, results, strict=True):
            if np.shape(result)[:1] != (rows,):
                raise DataError(f"{self._path}: gives {name} of {np.shape(result)} for {rows} rows")
        return [result[:given] for result in results]

    def __deepcopy__(self, memo: dict[int, Any]) -> "PolicyFile":
        return self

    def __getstate__(self) -> tuple[PathLike, bytes]:
        return self._path, self._content

    def __setstate__(self, state: tuple[PathLike, bytes]) -> None:
        self._path, self._content = state
        self._open()
