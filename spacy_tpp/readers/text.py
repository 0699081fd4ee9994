"""Decode the bytes of a text file."""

import chardet

from ..errors import ReadError

# Unicode, and the Windows code pages in which Excel writes CSV files. Windows-1252 is the only
# Latin one, because a few accented letters or a currency sign fit the others equally well.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1251", "cp1252", "cp1253", "cp1255", "cp932", "cp949", "gb18030"),
)


def decode_text(content: bytes) -> str:
    """Return `content` as text, without a byte order mark. No byte is replaced or dropped.

    Raises:
        ReadError: If `content` is valid in none of the supported encodings.
    """
    encoding = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise ReadError("the file is not text in a supported encoding. Save it as UTF-8.")
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        raise ReadError(
            f"byte {error.start:,} is not valid {error.encoding.upper()}. Save the file as UTF-8."
        ) from None
