"""A bot's log. All that it prints is read, so it never blocks; the start and the end are kept."""

import os
import queue
import secrets
import threading

MAX_OUTPUT = 32 * 1024  # bytes kept of one game
_HALF = MAX_OUTPUT // 2
_CHUNK = 64 * 1024


class Output:
    """A pipe for a process to write to. Close it once the process has ended."""

    def __init__(self) -> None:
        reader, self.pipe = os.pipe()
        # A marker that we write to the pipe: once it arrives, all earlier output has been read.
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
