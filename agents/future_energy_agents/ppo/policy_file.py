"""The policy format: one ONNX file from `observation` to unmasked `logits` and `value`."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env import DataError, Game
from future_energy_env.core.input.files import MEGABYTE, PathLike, blaming, check_format, read_bytes

POLICY_FORMAT = 1
INPUT = "observation"
OUTPUTS = ("logits", "value")

_HEADER_KEY = "future_energy_env"
_SEAL_KEY = "future_energy_env.checksum"
_BLANK_SEAL = "sha256:" + "0" * 64
_SEAL = re.compile(rb"sha256:[0-9a-f]{64}")
_MAX_FILE = 512 * MEGABYTE
_ROWS_AT_ONCE = 32  # more would push the per-action tables out of the cache


def metadata_for(game_id: str, provenance: Mapping[str, Any]) -> dict[str, str]:
    header = {"kind": "policy", "format": POLICY_FORMAT, "game": game_id, **provenance}
    return {_HEADER_KEY: json.dumps(header), _SEAL_KEY: _BLANK_SEAL}


def seal(content: bytes) -> bytes:
    """Write the file's checksum into it, since damaged weights would otherwise just play badly."""
    blank = _SEAL.sub(_BLANK_SEAL.encode(), content)
    return _SEAL.sub(b"sha256:" + hashlib.sha256(blank).hexdigest().encode(), blank)


class PolicyFile:
    def __init__(self, path: PathLike) -> None:
        self._path = path
        self._content = read_bytes(path, _MAX_FILE)
        self._open()

    def _open(self) -> None:
        import onnxruntime  # slow to import

        if seal(self._content) != self._content:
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
        parts = np.split(observations, range(_ROWS_AT_ONCE, len(observations), _ROWS_AT_ONCE))
        logits = np.concatenate([self._session.run(OUTPUTS[:1], {INPUT: p})[0] for p in parts])
        if not np.isfinite(logits).all():
            raise DataError(f"{self._path}: the policy gives logits that are not finite")
        return logits

    def __getstate__(self) -> tuple[PathLike, bytes]:
        return self._path, self._content

    def __setstate__(self, state: tuple[PathLike, bytes]) -> None:
        self._path, self._content = state
        self._open()
