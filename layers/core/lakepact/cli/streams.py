"""Output that cannot change the exit code: not by a reader that has left, nor by a terminal that is not UTF-8."""

import io
from typing import Any, TextIO


class _Pipe(io.FileIO):
    def write(self, content: Any, /) -> int:
        try:
            return super().write(content)
        except BrokenPipeError:
            return len(content)


def unfailing(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():
        stream.reconfigure(errors="backslashreplace")
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    is_eager = stream.line_buffering or stream.write_through
    return io.TextIOWrapper(pipe, stream.encoding, "backslashreplace", line_buffering=is_eager)
