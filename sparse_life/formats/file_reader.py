"""Reading patterns from files, streams and object names. The content selects the format."""

import errno
import io
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from ..errors import FileAccessError, MemoryLimitError, SparseLifeError
from ..rule import create_rule
from ..rules.families.placeholder import UnsupportedTransition
from ..storage import archives
from ..storage.paths import (
    STANDARD_INPUT,
    FileName,
    format_os_error,
)
from . import (
    apgcode,
    grid,
    image,
)
from .bundled import find_bundled_pattern, suggest_name
from .header import Header, ReadResult
from .object_names import find_apgcode, read_object_names
from .options import DEFAULT_READ_OPTIONS, ReadOptions
from .text_reader import read_text

# The extensions that identify pattern files in a directory.
READABLE_EXTENSIONS = (
    *(extension + suffix for extension in archives.PATTERN_EXTENSIONS for suffix in ("", ".gz")),
    ".zip",
)

_DESCRIPTION_BYTES = 2048
# The readers of binary formats, by the magic numbers that identify each format.
_BINARY_READERS: dict[tuple[bytes, ...], Callable[[bytes, ReadOptions], ReadResult]] = {
    (grid.NPY_MAGIC,): grid.read_npy,
    image.MAGIC_NUMBERS: image.read_image,
}


def find_file(source: FileName) -> Path:
    """Return the path of the bundled pattern `source` if no such file exists, or else `source`."""
    path = Path(source)
    bundled_path = find_bundled_pattern(os.fspath(source))
    return bundled_path if bundled_path and not path.is_file() else path


def read_file(source: FileName, options: ReadOptions = DEFAULT_READ_OPTIONS) -> ReadResult:
    """Read `source`: a path, a bundled pattern, an object name, an apgcode or "-" for stdin."""
    try:
        if source == STANDARD_INPUT:
            return read_stream(sys.stdin.buffer, options)
        path = find_file(source)
        # A long apgcode exceeds the file name limit, for which `os.path.isfile` does not raise.
        is_file = os.path.isfile(path)  # noqa: PTH113
        if not is_file and (result := read_named_object(os.fspath(source), options)):
            return result
        if os.path.isdir(path):  # noqa: PTH112  # Windows would report "access denied".
            raise FileAccessError("the path is a directory, not a file")
        with archives.open_pattern_file(path) as (file, rule_source):
            return read_stream(file, options.with_rule_source(rule_source))
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.EINVAL):  # Windows gives EINVAL for a `*`.
            raise FileAccessError(format_os_error(error)) from error
        suggestion = suggest_name(os.fspath(source))
        raise FileAccessError(f"no such file or bundled pattern{suggestion}") from None


def is_pattern_name(name: str) -> bool:
    """Return True if `name` identifies a bundled pattern or a common object."""
    return bool(find_bundled_pattern(name) or find_apgcode(name))


def read_named_object(name: str, options: ReadOptions) -> ReadResult | None:
    """Read an apgcode or the name of a common object. Return None for any other `name`."""
    code = find_apgcode(name)
    result = apgcode.read_apgcode(code or name, options)
    if not (code and result):
        return result
    return result._replace(simulation=result.simulation.replace(name=read_object_names()[code]))


def read_with_placeholder_rule(read_pattern: Callable[[ReadOptions], ReadResult]) -> ReadResult:
    """Call `read_pattern`. If it fails only on an unsupported rule, use a placeholder rule."""
    try:
        return read_pattern(DEFAULT_READ_OPTIONS)
    except MemoryLimitError:
        raise
    except SparseLifeError:
        with suppress(SparseLifeError):
            result = read_pattern(ReadOptions(allow_placeholder=True))
            simulation = result.simulation
            if isinstance(placeholder := simulation.rule.transition, UnsupportedTransition):
                resized_placeholder = replace(
                    placeholder, state_count=max(simulation.states.counts(), default=1) + 1
                )
                rule = create_rule(resized_placeholder, simulation.rule.topology)
                warnings = [
                    f"it is open for viewing only, since {placeholder.error_message}",
                    *result.warnings,
                ]
                return result._replace(simulation=simulation.replace(rule=rule), warnings=warnings)
        raise


def read_stream(stream: IO[bytes], options: ReadOptions = DEFAULT_READ_OPTIONS) -> ReadResult:
    """Decompress `stream`, and read its content in any binary or text format."""
    data, is_lossless, archive = archives.decompress_stream(stream)
    readers = (
        read for magic_numbers, read in _BINARY_READERS.items() if data.startswith(magic_numbers)
    )
    if read_binary := next(readers, None):
        result = read_binary(data, options)
    else:
        text = archives.decode_text(data)
        del data  # It may be hundreds of megabytes.
        if archive:
            options = options.with_rule_source(archives.create_zip_rule_source(io.BytesIO(archive)))
        result = read_text(text, options)
    return result._replace(is_lossless=result.is_lossless and is_lossless)


def read_description(path: Path) -> tuple[str, list[str]]:
    """Return the name and comments at the start of the file, or ("", []) if it is unreadable."""
    header = Header(DEFAULT_READ_OPTIONS)
    with suppress(SparseLifeError, OSError), archives.open_pattern_file(path) as (file, _):
        for line in archives.read_text_prefix(file, _DESCRIPTION_BYTES).splitlines():
            if re.match(r"!|#[CcDNO](\s|$)", line):
                header.read_line(line.rstrip())
    return header.name, header.comments
