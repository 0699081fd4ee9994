"""Detect the format of a file from its first bytes."""

import re

# The number of leading bytes that the functions here need.
FILE_HEADER_SIZE = 4096

_IMAGE_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF.{4}WEBP",
    "BMP": rb"BM.{4}\0{4}",
    "GIF": rb"GIF8[79]a",
    # The `ftyp` box lists brands of four bytes. An AVIF file may start with HEIF's generic one.
    "AVIF": rb"\0.{3}ftyp(?:avi[fs]|m[is]f1(?:.{4}){1,6}avi[fs])",
    "HEIF": rb"\0.{3}ftyp(?:hei[cxms]|hev[cxms]|m[is]f1)",
}


def detect_image_format(content: bytes) -> str | None:
    """Return Pillow's name for the format of `content`, or None if it is no supported image."""
    for format_name, signature in _IMAGE_SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return format_name
    return None


def is_pdf(content: bytes) -> bool:
    """Return whether `content` has a PDF header in its first kilobyte, as viewers accept."""
    return b"%PDF-" in content[:1029] and not is_json(content) and not detect_image_format(content)


def is_json(content: bytes) -> bool:
    """Return whether `content` starts like a JSON object or array, in any Unicode encoding."""
    # Byte order marks, the zero bytes of UTF-16 and white space may come first.
    return content[:FILE_HEADER_SIZE].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"{", b"[")
