"""The file name suffixes that select documents in a directory. Readers use only the content."""

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".gif"),
    *(".heic", ".heif", ".hif", ".avif"),
)
_OCR_OUTPUT = (".json", ".hocr", ".html", ".htm", ".xhtml", ".xml", ".alto", ".tsv")
DOCUMENT_SUFFIXES = ("", ".pdf", *IMAGE_SUFFIXES, *_OCR_OUTPUT)
