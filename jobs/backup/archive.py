"""Writing a .tar.gz with its manifest first, and reading one back against that manifest."""

import gzip
import hashlib
import io
import lzma
import os
import tarfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from isal import igzip

from jobs.backup.manifest import MANIFEST, MAX_MANIFEST_BYTES, Item, Manifest, is_allowed
from jobs.core.errors import KeeperError
from jobs.core.files import PRIVATE_FILE, PRIVATE_FOLDER

_CHUNK_BYTES = 1 << 20
_DAMAGE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError, ValueError)


def write_archive(target: Path, manifest: Manifest, sources: Mapping[str, Path]) -> None:
    """ISA-L writes ordinary gzip, many times as fast as zlib. `verify` reads it with zlib, as other tools will."""
    target.touch(PRIVATE_FILE, exist_ok=False)
    with target.open("wb") as file:
        with (
            igzip.IGzipFile("", "wb", fileobj=file) as compressor,  # type: ignore[no-untyped-call]
            io.BufferedWriter(compressor, _CHUNK_BYTES) as stream,
            tarfile.open(fileobj=stream, mode="w", format=tarfile.PAX_FORMAT) as tar,
        ):
            text = manifest.as_bytes()
            _add(
                tar,
                MANIFEST,
                Item("", len(text), int(manifest.created.timestamp()) * 10**9),
                io.BytesIO(text),
            )
            for name, item in manifest.files.items():
                with sources[name].open("rb") as source:
                    _add(tar, name, item, source)
        file.flush()
        os.fsync(file.fileno())


def read_manifest(archive: Path) -> Manifest:
    """Quick: the rest of the archive is not read."""
    with _reading(archive) as tar:
        return _manifest_of(tar, archive)


def verify(archive: Path, unpack_to: Callable[[str], Path | None] = lambda name: None) -> Manifest:
    """Check every byte. A member is also written where `unpack_to` says, which must be a new file."""
    with _reading(archive) as tar:
        manifest = _manifest_of(tar, archive)
        awaited = dict(manifest.files)
        while member := _next(tar):
            item = awaited.pop(member.name, None)
            if not member.isfile() or not (item or is_allowed(member.name)):
                raise KeeperError("backup_unsafe", path=archive)
            if item is None or member.size != item.size:
                raise KeeperError("backup_damaged", path=archive)
            if _unpack(tar, member, item, unpack_to(member.name)) != item.sha256:
                raise KeeperError("backup_damaged", path=archive)
        # gzip's own checksum, which also covers the manifest, is at the very end.
        while tar.fileobj.read(_CHUNK_BYTES):
            pass
    if awaited:
        raise KeeperError("backup_damaged", path=archive)
    return manifest


@contextmanager
def _reading(archive: Path) -> Iterator[tarfile.TarFile]:
    try:
        with tarfile.open(archive) as tar:
            yield tar
    except _DAMAGE:
        raise KeeperError("backup_damaged", path=archive) from None


def _add(tar: tarfile.TarFile, name: str, item: Item, source: IO[bytes]) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mtime, member.mode = item.size, item.mtime_ns // 10**9, PRIVATE_FILE
    tar.addfile(member, source)
    _forget_members(tar)


def _next(tar: tarfile.TarFile) -> tarfile.TarInfo | None:
    _forget_members(tar)
    return tar.next()


def _forget_members(tar: tarfile.TarFile) -> None:
    tar.members.clear()  # type: ignore[attr-defined]  # or memory grows with the number of files


def _manifest_of(tar: tarfile.TarFile, archive: Path) -> Manifest:
    first = tar.next()
    if not (first and first.name == MANIFEST and first.isfile() and first.size <= MAX_MANIFEST_BYTES):
        raise KeeperError("backup_foreign", path=archive)
    return Manifest.parse(b"".join(_chunks(tar, first)), archive)


def _chunks(tar: tarfile.TarFile, member: tarfile.TarInfo) -> Iterator[bytes]:
    # Straight from the stream, which stands at the member's data: `extractfile` costs more than a small file.
    for start in range(0, member.size, _CHUNK_BYTES):
        yield tar.fileobj.read(min(_CHUNK_BYTES, member.size - start))


def _unpack(tar: tarfile.TarFile, member: tarfile.TarInfo, item: Item, target: Path | None) -> str:
    checksum = hashlib.sha256()
    if target:
        target.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        target.touch(PRIVATE_FILE, exist_ok=False)
    with target.open("wb") if target else nullcontext() as file:
        for chunk in _chunks(tar, member):
            checksum.update(chunk)
            if file:
                file.write(chunk)
        if file:
            file.flush()
            os.fsync(file.fileno())
    if target:
        with suppress(OSError, OverflowError):  # a time that this system cannot hold
            os.utime(target, ns=(item.mtime_ns, item.mtime_ns))
    return checksum.hexdigest()
