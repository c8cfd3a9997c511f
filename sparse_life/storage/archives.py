"""Reading of gzip and zip archives, within the file size limit."""

import copy
import gzip
import io
import os
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import compress
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import webencodings

from ..errors import (
    ArgumentError,
    FileAccessError,
    ParseError,
    SparseLifeError,
    UnsupportedError,
    quote_text,
)
from ..rules.files.search_path import RuleSource, create_directory_source, find_matching_name
from ..runtime.progress import run_checkpoint
from ..values.limits import MAX_FILE_BYTES, MAX_RULE_FILE_BYTES
from .atomic_write import create_size_error

PATTERN_EXTENSIONS = (".rle", ".mc", ".cells", ".lif", ".life", ".mcl")

type BinaryStream = IO[bytes] | gzip.GzipFile

_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_LOCAL_HEADER = struct.Struct("<14x3L")  # Ends with the CRC and the two sizes.
_ZIP_DATA_DESCRIPTOR_FLAG = 8  # If set, those three fields are 0.
_MAX_NESTING_DEPTH = 3  # A zip may contain a .gz, and a web server may gzip either.
_NON_PATTERN_EXTENSIONS = (
    ".lua",
    ".py",
    ".pl",
    ".rule",
    ".table",
    ".tree",
    ".colors",
    ".icons",
    ".zip",
)
_MAX_LISTED_NAMES = 5
_READ_CHUNK_BYTES = 1 << 22
MAX_SINGLE_PASS_BYTES = 1 << 26


class DecompressedFile(NamedTuple):
    data: bytes
    is_lossless: bool  # False if other members of a zip were skipped.
    archive: bytes = b""  # The zip that contained `data`, if any.


def decompress_stream(stream: IO[bytes]) -> DecompressedFile:
    """Read the content of `stream`, decompressing any enclosing gzip or zip."""
    data = _read_limited_stream(stream)
    is_lossless = True
    archive = b""
    for _ in range(_MAX_NESTING_DEPTH):
        if data.startswith(_GZIP_MAGIC):
            data = _decompress_gzip(data)
        elif data.startswith(_ZIP_MAGIC):
            archive = data
            data, is_only_member, _ = _extract_zip_pattern(data)
            is_lossless &= is_only_member
    return DecompressedFile(data, is_lossless, archive)


def create_zip_rule_source(archive: IO[bytes]) -> RuleSource:
    def read_member(name: str) -> bytes | None:
        with _open_zip(archive) as zip_file:
            members = {
                PurePosixPath(member.filename).name: member for member in zip_file.infolist()
            }
            if not (member_name := find_matching_name(name, members)):
                return None
            with _open_zip_member(zip_file, members[member_name]) as stream:
                return stream.read(MAX_RULE_FILE_BYTES + 1)

    return RuleSource("its zip", read_member)


def read_text_prefix(stream: IO[bytes], size: int) -> str:
    """Read up to `size` bytes of text from `stream`, decompressed. Return "" for binary data."""
    data = stream.read(2 * size)
    if data.startswith(_ZIP_MAGIC):
        with _open_zip_pattern(stream) as (member, _):
            data = member.read(2 * size)
    with suppress(EOFError, zlib.error, gzip.BadGzipFile):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read1(size)
    text = decode_text(data[:size])
    return "" if "\0" in text else text


def decode_text(data: bytes) -> str:
    text: str = webencodings.decode(data, "utf-8")[0]
    return text


def _decompress_gzip(data: bytes) -> bytes:
    try:
        return _read_limited_stream(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except EOFError, zlib.error, gzip.BadGzipFile:
        raise ParseError("the gzip data is corrupt or truncated") from None


def _extract_zip_pattern(data: bytes) -> DecompressedFile:
    with _open_zip_pattern(io.BytesIO(data)) as (member, is_only_member):
        return DecompressedFile(_read_limited_stream(member), is_only_member)


@contextmanager
def _open_zip_pattern(file: IO[bytes]) -> Iterator[tuple[IO[bytes], bool]]:
    """Yield a stream of the only pattern in the zip `file`, and whether it is the only member."""
    with (
        _open_zip(file) as archive,
        _open_zip_member(archive, _find_single_pattern(archive.infolist())) as stream,
    ):
        yield stream, len(archive.infolist()) == 1


def _open_zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile decompresses the other methods in a single call, which bypasses the size limit.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnsupportedError("the zip uses a compression method other than deflate: unzip it")
    return archive.open(_repair_entry(archive, member))


def _repair_entry(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> zipfile.ZipInfo:
    """Return `member`, with its local header's CRC and sizes if the central directory's are stale.

    zipfile verifies the data against the returned entry, so corrupt data is still rejected.
    """
    if member.flag_bits & _ZIP_DATA_DESCRIPTOR_FLAG or member.header_offset < 0 or not archive.fp:
        return member
    archive.fp.seek(member.header_offset)
    header = archive.fp.read(_ZIP_LOCAL_HEADER.size).ljust(_ZIP_LOCAL_HEADER.size, b"\0")
    local_entry = copy.copy(member)
    local_entry.CRC, local_entry.compress_size, local_entry.file_size = _ZIP_LOCAL_HEADER.unpack(
        header
    )
    if local_entry.CRC == member.CRC or not local_entry.file_size:
        return member
    try:
        with archive.open(member) as stream:
            _read_limited_stream(stream)
    except zipfile.BadZipFile, zlib.error, EOFError:
        return local_entry
    return member


@contextmanager
def _open_zip(file: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except SparseLifeError:
        raise
    except zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError:
        raise ParseError("the zip is corrupt, truncated or encrypted") from None


def find_enclosing_zip(path: Path) -> Path | None:
    """Return the zip file among the parents of `path`, as in `parts.zip/guns/p30.rle`, or None."""
    is_zip = (
        parent.suffix.lower() == ".zip" and os.path.isfile(parent)  # noqa: PTH113
        for parent in path.parents
    )
    return next(compress(path.parents, is_zip), None)


def list_zip_patterns(path: Path) -> list[Path]:
    """Return `path / name` for each pattern in the zip `path`, or [] if it is unreadable."""
    if path.suffix.lower() != ".zip":
        return []
    with suppress(SparseLifeError, OSError), path.open("rb") as file, _open_zip(file) as archive:
        names = (member.filename for member in _filter_pattern_members(archive.infolist()))
        return [path / name for name in names if (path / name).is_relative_to(path)]
    return []


@contextmanager
def open_pattern_file(path: Path) -> Iterator[tuple[IO[bytes], RuleSource]]:
    """Open `path`, which may be in a zip. Yield the stream and its directory's or zip's rules."""
    if not (zip_path := find_enclosing_zip(path)):
        with path.open("rb") as file:
            yield file, create_directory_source(path.absolute().parent)
        return
    with zip_path.open("rb") as file, _open_zip(file) as archive:
        members = {Path(member.filename): member for member in archive.infolist()}
        if (member := members.get(path.relative_to(zip_path))) is None:
            raise FileAccessError(f"{zip_path.name} contains no such file")
        with _open_zip_member(archive, member) as stream:
            yield stream, create_zip_rule_source(file)


def _filter_visible_members(members: list[zipfile.ZipInfo]) -> dict[zipfile.ZipInfo, str]:
    return {
        member: member.filename.lower().removesuffix(".gz")
        for member in members
        if member.file_size
        and not any(
            part.startswith((".", "__MACOSX")) for part in PurePosixPath(member.filename).parts
        )
    }


def _filter_pattern_members(members: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    return [
        member
        for member, name in _filter_visible_members(members).items()
        if name.endswith(PATTERN_EXTENSIONS)
    ]


def _find_single_pattern(members: list[zipfile.ZipInfo]) -> zipfile.ZipInfo:
    """Return the only pattern in `members`, ignoring scripts, rules, hidden files and READMEs."""
    files = _filter_visible_members(members)
    patterns = _filter_pattern_members(members)
    patterns = patterns or [
        member for member, name in files.items() if not name.endswith(_NON_PATTERN_EXTENSIONS)
    ]
    if len(patterns) == 1:
        return patterns[0]
    listed_members = patterns or list(files)
    names = ", ".join(quote_text(member.filename) for member in listed_members[:_MAX_LISTED_NAMES])
    names += ", …" if len(listed_members) > _MAX_LISTED_NAMES else ""
    if patterns:
        suggestion = "specify one, as if the zip were a directory"
        raise ArgumentError(f"the zip contains {len(patterns):,} patterns ({names}): {suggestion}")
    raise ParseError(f"the zip contains no pattern file{f', only {names}' if names else ''}")


def _read_limited_stream(stream: BinaryStream) -> bytes:
    """Read all of `stream`, up to `MAX_FILE_BYTES`. A large seekable stream takes two passes.

    The first pass only measures it, which avoids holding two copies of the data.
    """
    chunks = []
    size = 0
    can_reread = stream.seekable()
    start = stream.tell() if can_reread else 0
    while chunk := stream.read(_READ_CHUNK_BYTES):
        run_checkpoint()
        size += len(chunk)
        if size > MAX_FILE_BYTES:
            raise create_size_error()
        if size <= MAX_SINGLE_PASS_BYTES or not can_reread:
            chunks.append(chunk)
    if size > MAX_SINGLE_PASS_BYTES and can_reread:
        chunks.clear()
        stream.seek(start)
        return stream.read(size)
    return b"".join(chunks)
