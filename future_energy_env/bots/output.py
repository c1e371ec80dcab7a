"""What a bot prints: all of it is read, so that it never has to wait, and both ends are kept."""

import os
import queue
import secrets
import threading

MAX_OUTPUT = 32 * 1024  # bytes kept of one game
_HALF = MAX_OUTPUT // 2
_CHUNK = 64 * 1024
_LAST_WORDS = 200


class Output:
    """A pipe for a process to write to. Close it once the process has ended."""

    def __init__(self) -> None:
        reader, self.pipe = os.pipe()
        # Sent down the same pipe, so that it arrives after all that was printed before.
        self._mark = secrets.token_bytes(16)
        self._parts: queue.SimpleQueue[tuple[bytes, int]] = queue.SimpleQueue()
        self._kept, self._cut = b"", 0
        threading.Thread(target=self._read, args=[reader], daemon=True).start()

    def _read(self, reader: int) -> None:
        kept, cut = b"", 0
        while chunk := os.read(reader, _CHUNK):
            kept += chunk
            while self._mark in kept:
                part, _, kept = kept.partition(self._mark)
                self._parts.put((part, cut))
                cut = 0
            kept, cut = _shortened(kept, cut, spare=len(self._mark))
        os.close(reader)

    def peek(self) -> bytes:
        """What has been printed since the last `take`."""
        os.write(self.pipe, self._mark)
        part, cut = self._parts.get()
        self._kept, self._cut = _shortened(self._kept + part, self._cut + cut)
        notice = f"\n[{self._cut:,} bytes are cut here]\n".encode() if self._cut else b""
        return self._kept[:_HALF] + notice + self._kept[_HALF:]

    def take(self) -> bytes:
        printed, self._kept, self._cut = self.peek(), b"", 0
        return printed

    def close(self) -> None:
        os.close(self.pipe)


def _shortened(kept: bytes, cut: int, spare: int = 0) -> tuple[bytes, int]:
    excess = max(0, len(kept) - MAX_OUTPUT - spare)
    return kept[:_HALF] + kept[_HALF + excess :], cut + excess


def last_words(printed: bytes) -> str:
    """The line most likely to say what went wrong, as the end of a sentence."""
    lines = [line.strip() for line in printed[-_HALF:].decode(errors="replace").splitlines()]
    lines = [line for line in lines if line]
    if not lines:
        return ""
    # Compilers and interpreters follow the error with source lines, a stack or their version.
    errors = [line for line in lines[-20:] if "error:" in line.lower()]
    return f"; it last printed: {(errors or lines)[-1][:_LAST_WORDS]}"
