"""Zip archives, which are unpacked into the cache and then read like any folder."""

import errno
import logging
import shutil
import stat
import zlib
from pathlib import Path, PureWindowsPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from dataset_registry.cache import cache_folder
from dataset_registry.source import is_clutter
from dataset_registry.unpacking import check_limits, unpack_once
from sparsedoc.common.errors import InputError, first_line

logger = logging.getLogger(__name__)
_ENCRYPTED = 0x1  # a bit of a member's flags
_CONTENTS = "contents"


def unpack_zip(path: Path) -> Path:
    """Returns the folder in the cache that holds the archive's files."""
    try:
        with _open(path) as archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            check_limits(path, len(members), size, path.stat().st_size)
            # The checksums stand for the contents, so a copy of the archive is not unpacked again.
            key = [
                (member.filename, member.CRC, member.file_size, member.external_attr) for member in members
            ]
            folder = unpack_once(path, key, size, lambda empty: _extract(path, archive, empty / _CONTENTS))
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError) as error:
        raise InputError(f"{path}: cannot be read as a zip archive ({first_line(error)})") from error
    return folder / _CONTENTS


def name_in_archive(text: str, archive: Path, unpacked: Path) -> str:
    """Rewrites the cache's paths in a message as paths within the archive, which the user knows."""
    folder = next(folder for folder in (unpacked, *unpacked.parents) if _is_unpacked_archive(folder))
    return text.replace(str(folder), str(archive))


def _is_unpacked_archive(folder: Path) -> bool:
    return folder.name == _CONTENTS and folder.parent.parent == cache_folder().resolve() / "unpacked"


def _open(path: Path) -> ZipFile:
    try:
        return ZipFile(path, metadata_encoding="utf-8")  # macOS writes UTF-8 names without saying so.
    except UnicodeDecodeError:
        return ZipFile(path)


def _extract(path: Path, archive: ZipFile, folder: Path) -> None:
    members = [(member, _checked_parts(path, member)) for member in archive.infolist()]
    logger.info("%s: unpacking it into %s", path, folder.parent.parent)
    folder.mkdir()
    for member, parts in members:
        if any(map(is_clutter, parts)):
            continue
        target = folder.joinpath(*parts)
        try:
            if member.filename.endswith(("/", "\\")):
                target.mkdir(parents=True, exist_ok=True)
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            # The archive gives no more bytes than it declared, so the limits hold even if it lies.
            with archive.open(member) as packed, target.open("xb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        except OSError as error:
            if error.errno in (errno.EEXIST, errno.ENOTDIR):
                raise InputError(f"{path}: holds {member.filename!r} more than once") from error
            raise InputError(f"{path}: {member.filename!r} cannot be unpacked ({error.strerror})") from error


def _checked_parts(path: Path, member: ZipInfo) -> tuple[str, ...]:
    """Returns the folders and the name of a member, or refuses the archive if it is not a plain file."""
    name = PureWindowsPath(member.filename)  # Windows' rules know both slashes, and drives.
    if member.filename == "/":  # Some file-sharing services list the top folder so.
        return ()
    if name.anchor or ".." in name.parts or any(PureWindowsPath(part).drive for part in name.parts):
        cause = "would be written outside the archive's folder"
    elif stat.S_ISLNK(member.external_attr >> 16):
        cause = "is a link, and links are not unpacked"
    elif member.flag_bits & _ENCRYPTED:
        cause = "is encrypted; unpack the archive yourself"
    elif member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        # Python does not bound the memory that the other methods take.
        cause = "is compressed by another method than Deflate; unpack the archive yourself"
    else:
        return name.parts
    raise InputError(f"{path}: {member.filename!r} {cause}")
