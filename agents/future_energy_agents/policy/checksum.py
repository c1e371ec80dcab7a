"""A policy file's checksum. Without one, damaged weights would just play badly."""

import hashlib
import re

from future_energy_env.migrations.policies import has_first_release_checksum

CHECKSUM_KEY = "future_energy_env.checksum"
BLANK_CHECKSUM = "sha256:" + "0" * 64

# The metadata entry as protobuf stores it: the key, then the value's tag and length.
_ENTRY = re.compile(re.escape(CHECKSUM_KEY.encode()) + rb"\x12\x47(sha256:[0-9a-f]{64})")
_ENTRY_WITH_ANY_KEY = re.compile(rb"\x0a\x1a.{26}\x12\x47sha256:", re.DOTALL)


def with_checksum(content: bytes) -> bytes:
    """Fill in the checksum entry. The sum is of the file with `BLANK_CHECKSUM` in that place."""
    entry = _ENTRY.search(content)
    if entry is None:
        return content
    before, after = content[: entry.start(1)], content[entry.end(1) :]
    digest = hashlib.sha256(before + BLANK_CHECKSUM.encode() + after).hexdigest()
    return before + f"sha256:{digest}".encode() + after


def is_intact(content: bytes) -> bool:
    if not _ENTRY.search(content):
        # Another exporter's file has no such entry, but half of one is damage.
        return CHECKSUM_KEY.encode() not in content and not _ENTRY_WITH_ANY_KEY.search(content)
    return with_checksum(content) == content or has_first_release_checksum(content)
