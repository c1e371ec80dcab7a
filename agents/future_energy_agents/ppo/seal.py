"""A policy file's checksum, since damaged weights would otherwise just play badly."""

import hashlib
import re

SEAL_KEY = "future_energy_env.checksum"
BLANK_SEAL = "sha256:" + "0" * 64

# The metadata entry as protobuf stores it: the key, then the value's tag and length.
_ENTRY = re.compile(re.escape(SEAL_KEY.encode()) + rb"\x12\x47(sha256:[0-9a-f]{64})")
_ENTRY_WITH_ANY_KEY = re.compile(rb"\x0a\x1a.{26}\x12\x47sha256:", re.DOTALL)
_ANY_CHECKSUM = re.compile(rb"sha256:[0-9a-f]{64}")


def _checksum(content: bytes) -> bytes:
    return b"sha256:" + hashlib.sha256(content).hexdigest().encode()


def seal(content: bytes) -> bytes:
    """Fill the entry `SEAL_KEY` with the checksum of the file as it is with `BLANK_SEAL` there."""
    entry = _ENTRY.search(content)
    if entry is None:
        return content
    before, after = content[: entry.start(1)], content[entry.end(1) :]
    return before + _checksum(before + BLANK_SEAL.encode() + after) + after


def is_intact(content: bytes) -> bool:
    if not _ENTRY.search(content):
        # Another exporter's file has no seal, but half of one is damage.
        return SEAL_KEY.encode() not in content and not _ENTRY_WITH_ANY_KEY.search(content)
    if seal(content) == content:
        return True
    # Release 0.1.0 sealed in the same way, but in every place that looked like a checksum.
    blank = _ANY_CHECKSUM.sub(BLANK_SEAL.encode(), content)
    return _ANY_CHECKSUM.sub(_checksum(blank), blank) == content
