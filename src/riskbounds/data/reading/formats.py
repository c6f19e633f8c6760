"""Recognize a file's format from its content, and read it into a ``Table``."""

import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from .arrays import densify, load_mat, load_npz, table_from_arrays
from .grid import Grid, split_text, split_workbook
from .layout import check_widths
from .table import Table, check_bytes

_UNSUPPORTED = {
    b"\x80": "a pickle, which is never loaded because it can run code; save it as CSV or .npz",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as xlsx or CSV",
    b"PAR1": "a Parquet file; save it as CSV or .npz",
    b"\x89HDF": "an HDF5 file; save it as CSV or .npz",
    b"\x93NUMPY": "a single array; save X and y with numpy.savez",
    b"MATLAB 7.3": "a MATLAB 7.3 file; save it with save(..., '-v7')",
}
# A table has too few words to tell code pages apart, so the others must be asked for by name.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_FLOAT = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LIBSVM_START = re.compile(rf"\s*{_FLOAT}\s+(qid|\d+):{_FLOAT}(\s+\d+:|\s*#|\s*$)")
_LIBSVM_LINE = re.compile(rf"\s*({_FLOAT}(\s+(qid|\d+):{_FLOAT})*)?\s*(#.*)?")
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(.)""", re.IGNORECASE)


@contextmanager
def _damage_reported(kind: str) -> Iterator[None]:
    """Turn the many ways in which libraries fail on a broken file into one message."""
    broken = (EOFError, IndexError, KeyError, OSError, SyntaxError, TypeError)
    try:
        yield
    except (*broken, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"this {kind} file is truncated or damaged ({error})") from None


def _read_bytes(path: Path) -> bytes:
    check_bytes(path.stat().st_size)
    content = path.read_bytes()
    if not content.startswith(b"\x1f\x8b"):
        return content
    with _damage_reported("gzip"), gzip.open(io.BytesIO(content)) as stream:
        while stream.read(2**20):  # measure first, keeping nothing
            check_bytes(stream.tell())
        return gzip.decompress(content)


def _decode(content: bytes, encoding: str | None, notes: list[str]) -> list[str]:
    candidates = [encoding] if encoding else _ENCODINGS
    match = charset_normalizer.from_bytes(content, cp_isolation=candidates).best()
    if match is None:
        raise ValueError(
            f"this is not text in {encoding or 'Unicode or Windows-1252'}; "
            "save it as UTF-8, or name its encoding, as in --encoding cp1251"
        )
    if match.encoding not in ("ascii", "utf_8"):
        notes.append(f"Decoded the text as {match.encoding}.")
    text = unicodedata.normalize("NFC", str(match))
    for invisible in "\0\u200b\ufeff":  # padding, and marks left by joining or pasting files
        text = text.replace(invisible, "")
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _read_libsvm(lines: list[str]) -> Table:
    from sklearn.datasets import load_svmlight_file  # slow to import

    try:
        X, y = load_svmlight_file(io.BytesIO("\n".join(lines).encode()))
    except OverflowError:
        raise ValueError("a LIBSVM index is over the limit on the number of columns") from None
    except ValueError as error:
        broken = (i for i, line in enumerate(lines, 1) if not _LIBSVM_LINE.fullmatch(line))
        if (number := next(broken, None)) is None:
            raise
        raise ValueError(f"line {number} is not 'label index:value ...' ({error})") from None
    table = Table.from_matrix(densify(X))
    table.append_label(y, "label")
    return table


def _read_arff(lines: list[str]) -> Table:
    # SciPy's reader refuses string attributes and accents, and cannot say where a cell is wrong.
    lines = ["" if line.lstrip().startswith("%") else line.strip() for line in lines]
    start = next((i + 1 for i, line in enumerate(lines) if line.lower() == "@data"), len(lines))
    attributes = [match for line in lines[:start] if (match := _ATTRIBUTE.match(line))]
    data = [""] * start + lines[start:]
    if not attributes or not any(data):
        raise ValueError("this ARFF file has no attributes or no data; is it truncated?")
    if any(line.startswith("{") for line in data):
        raise ValueError("sparse ARFF is not supported; save it as dense ARFF or as LIBSVM")
    quotes = (match[1] for line in data if (match := re.search(r"""(?:^|,)\s*(['"])""", line)))
    grid = split_text(data, quote=next(quotes, "'"))
    width = check_widths(grid, 0, len(attributes))
    table = Table.from_matrix(
        grid.cells[:, :width],
        [match[1] or match[2] or match[3] or "" for match in attributes],
        [grid.place(i) for i in range(len(grid.cells))],
    )
    table.nominal = {j for j, match in enumerate(attributes) if match[4] == "{"}
    return table


def open_file(
    path: Path,
    notes: list[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    label: str | int | None = None,
    transpose: bool = False,
) -> Table | Grid:
    """Return a table, or a grid if the format leaves its layout to be found."""
    content = _read_bytes(path)
    if not content:
        raise ValueError("the file is empty")
    for signature, description in _UNSUPPORTED.items():
        if content.startswith(signature):
            raise ValueError(f"this is {description}")
    if content.startswith(b"PK\x03\x04"):
        with _damage_reported("xlsx or .npz"), zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()))
            if any(name.startswith("xl/") for name in archive.namelist()):
                return split_workbook(content, sheet, notes)
            if not any(name.endswith(".npy") for name in archive.namelist()):
                raise ValueError("this archive is neither xlsx nor .npz; unpack it, or save as CSV")
            return table_from_arrays(load_npz(content, notes), label, transpose, notes)
    if content.startswith(b"MATLAB 5") or path.suffix.lower() == ".mat":
        with _damage_reported("MATLAB"):
            return table_from_arrays(load_mat(content), label, transpose, notes)

    lines = _decode(content, encoding, notes)
    del content
    opening = [line for line in lines if line.strip() and line.lstrip()[0] not in "%#"][:20]
    if path.suffix.lower() == ".arff" or "".join(opening[:1]).lower().startswith("@relation"):
        table = _read_arff(lines)
    elif any(map(_LIBSVM_START.match, opening)):
        table = _read_libsvm(lines)
    else:
        return split_text(lines)
    if transpose:
        raise ValueError("--transpose does not apply: ARFF and LIBSVM files have samples in rows")
    return table
