import io
import struct
import sys
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import AppendingTiffWriter

from spacy_tpp import ReadError
from spacy_tpp.readers.page_images import render_page_images


def measure_difference(content, expected, page_number=1):
    """Return the mean absolute difference between a decoded page and the image `expected`."""
    actual = render_page_images(content, [page_number])[page_number]
    assert actual.size == expected.size
    return np.abs(np.asarray(actual, int) - np.asarray(expected, int)).mean()


def encode_heic(images, **options):
    pillow_heif = pytest.importorskip("pillow_heif")
    heif_file = pillow_heif.HeifFile()
    for image in images:
        heif_file.add_from_pillow(image)
    heif_file.save(output := io.BytesIO(), quality=90, **options)
    return output.getvalue()


def encode_tiff(frames):
    """Return a TIFF of (image, NewSubfileType) pairs."""
    with AppendingTiffWriter(output := io.BytesIO()) as writer:
        for image, subfile_type in frames:
            image.save(writer, "TIFF", tiffinfo={254: subfile_type})
            writer.newFrame()
        return output.getvalue()


@pytest.mark.parametrize("format_name", ["PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "AVIF"])
def test_format_is_decoded(scan, saved, format_name):
    assert measure_difference(saved(scan, format_name), scan) < 2


@pytest.mark.parametrize("format_name", ["JPEG", "TIFF", "PNG", "AVIF"])
def test_exif_rotation_is_applied(scan, saved, format_name):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert measure_difference(saved(scan.rotate(90, expand=True), format_name, exif=exif), scan) < 2


def test_transparent_and_16_bit_images_convert_to_rgb(scan, saved):
    grayscale = scan.convert("L")
    transparent = Image.new("RGBA", scan.size)
    transparent.putalpha(ImageOps.invert(grayscale))
    sixteen_bit = Image.fromarray(np.asarray(grayscale, np.uint16) * 257)
    assert measure_difference(saved(transparent, "PNG"), scan) < 0.1
    assert measure_difference(saved(sixteen_bit, "TIFF"), scan) < 1


def test_fax_is_scaled_to_square_pixels(scan, saved):
    assert render_page_images(saved(scan, "TIFF", dpi=(200, 100)), [1])[1].size == (320, 256)


@pytest.mark.parametrize("format_name", ["PNG", "JPEG", "TIFF", "WEBP"])
def test_truncated_image_raises_read_error(scan, saved, text, format_name):
    content = saved(scan, format_name)
    with pytest.raises(ReadError, match="damaged or cut off"):
        text(content[: len(content) // 2])


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("compression", ["raw", "group4"])
def test_tiff_with_truncated_last_page_raises_read_error(no_ocr, scan, saved, text, compression):
    page = scan.convert("1")
    content = saved(page, "TIFF", save_all=True, append_images=[page], compression=compression)
    with pytest.raises(ReadError, match="damaged or cut off"):
        text(content[: len(content) // 2])


def test_pixel_limit_is_checked_from_the_header(scan, saved, text):
    png = saved(scan, "PNG")
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    with pytest.raises(ReadError, match=r"60,000 x 60,000 pixels.*120 megapixels"):
        text(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def test_error_without_ocr_lists_the_scanned_pages(no_ocr, scan, saved, text):
    blank = Image.new("RGB", scan.size, "white")
    with pytest.raises(ReadError, match=r"pages 1, 3 can only be read by OCR.*pip install"):
        text(saved(scan, "TIFF", save_all=True, append_images=[blank, scan]))
    with pytest.raises(ReadError, match="no text on page 1"):
        text(blank)


def test_heic_orientation_is_applied_once(scan):
    exif = Image.Exif()
    exif[0x0112] = 6
    content = encode_heic([scan.rotate(90, expand=True)], exif=exif.tobytes())
    assert measure_difference(content, scan) < 2


def test_every_heic_image_is_a_page(scan):
    second = scan.crop((0, 64, 320, 128))
    content = encode_heic([scan, second], primary_index=1, thumbnails=[64])
    assert measure_difference(content, scan, 1) < 2
    assert measure_difference(content, second, 2) < 2
    with pytest.raises(ReadError, match="no page 3"):
        render_page_images(content, [3])
    assert "HEIF" not in Image.OPEN


def test_truncated_heic_raises_read_error(scan):
    with pytest.raises(ReadError, match="damaged or cut off"):
        render_page_images(encode_heic([scan])[:-200], [1])


def test_heic_without_its_decoder_names_the_extra(scan, monkeypatch):
    content = encode_heic([scan])
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ReadError, match="HEIC images need the ocr extra"):
        render_page_images(content, [1])


@pytest.mark.parametrize(
    ("frames", "expected_sizes"),
    [
        ([((800, 1200), 0), ((80, 120), 1), ((700, 900), 2)], [(800, 1200), (700, 900)]),
        ([((160, 120), 1), ((800, 1200), 0), ((400, 600), 3)], [(800, 1200)]),
        # Real pages: all marked as reduced, of another shape, or small but not marked.
        ([((800, 1200), 1), ((790, 1180), 1)], [(800, 1200), (790, 1180)]),
        ([((800, 1200), 0), ((150, 600), 1)], [(800, 1200), (150, 600)]),
        ([((800, 1200), 0), ((400, 600), 0)], [(800, 1200), (400, 600)]),
    ],
)
def test_tiff_thumbnails_are_not_pages(frames, expected_sizes):
    content = encode_tiff([(Image.new("1", size), subfile_type) for size, subfile_type in frames])
    images = render_page_images(content, range(1, len(expected_sizes) + 1))
    assert [image.size for image in images.values()] == expected_sizes
    with pytest.raises(ReadError, match="there is no page"):
        render_page_images(content, [len(expected_sizes) + 1])
