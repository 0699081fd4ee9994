"""Run the text detection and recognition models that ship in the RapidOCR wheel.

The models are loaded by path into ONNX Runtime, so nothing is downloaded. Inference keeps no
state between calls, so all functions are thread-safe.
"""

import math
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ...document.page import MAX_WORDS
from ...errors import ReadError
from ...geometry.boxes import Floats, Ints

# The recognition model takes line images of this height, and classifies one frame every 8 pixels.
LINE_HEIGHT = 48
FRAME_WIDTH = 8
_MIN_LINE_WIDTH = 320
# The probability above which a recognized character is taken to be right.
HIGH_SCORE = 0.95
# RapidOCR's own threshold. A line that scores lower is a picture or dirt.
MIN_LINE_SCORE = 0.5
# Every 100th of the 18,710 classes gives more features than the hidden state's 120 dimensions.
_FEATURE_CLASS_STEP = 100

# The detection model runs on a copy whose pixel count is in this range, enlarged at most twofold.
_DETECTION_PIXEL_RANGE = (0.7e6, 2.5e6)
_MAX_DETECTION_SIDE = 16_384
# An image is sparse if its detected lines cover less than this fraction of its area.
_SPARSE_TEXT_FRACTION = 0.015
_FILLER_HEIGHT = 192


class RecognizedLine(NamedTuple):
    """The output of the recognition model for one line image.

    Attributes:
        text: The decoded characters.
        character_scores: (characters,), the probability of each character.
        character_frames: (characters,), the index of the first frame of each character.
        frame_features: (frames, features), log probability ratios of a fixed sample of classes.
            They are a linear function of the model's last hidden state, which it does not output.
    """

    text: str
    character_scores: Floats
    character_frames: Ints
    frame_features: Floats

    @property
    def score(self) -> float:
        """The mean probability of the characters, or 0 if there are none."""
        return float(self.character_scores.mean()) if self.text else 0.0


class _Models(NamedTuple):
    detector: Any
    extract_quads: Any
    recognizer: Any
    characters: list[str]


def detect_lines(image: Image.Image) -> Floats:
    """Return the corners of each text line, clockwise from the top left, as (lines, 4, 2)."""
    area = image.width * image.height
    scale = min(math.sqrt(np.clip(area, *_DETECTION_PIXEL_RANGE) / area), 2)
    # The model needs sides that are multiples of 32.
    width, height = (
        min(max(32, round(side * scale / 32) * 32), _MAX_DETECTION_SIDE) for side in image.size
    )
    resized = image.resize((width, height), Image.Resampling.BILINEAR)
    quads = _run_detector(resized, height)
    text_area = np.ptp(quads, axis=1).prod(axis=1).sum()
    if text_area < _SPARSE_TEXT_FRACTION * width * height:
        quads = _run_detector(_append_filler_text(resized), height)
    return quads * np.divide(image.size, (width, height))


def recognize_line(line_image: Image.Image) -> RecognizedLine:
    """Return the text of an RGB image that is `LINE_HEIGHT` pixels high, by greedy CTC decoding."""
    models = _load_models()
    padding = [(0, 0), (0, 0), (0, 0), (0, max(0, _MIN_LINE_WIDTH - line_image.width))]
    [[probabilities]] = models.recognizer.run(None, {"x": np.pad(_to_tensor(line_image), padding)})
    class_ids = probabilities.argmax(axis=1)
    frames = np.flatnonzero((class_ids != 0) & (np.diff(class_ids, prepend=0) != 0))
    sampled = probabilities[: line_image.width // FRAME_WIDTH, ::_FEATURE_CLASS_STEP]
    log_probs = np.log(sampled.clip(1e-37))
    return RecognizedLine(
        text="".join(models.characters[class_id] for class_id in class_ids[frames]),
        character_scores=probabilities[frames, class_ids[frames]],
        character_frames=frames,
        frame_features=log_probs[:, 1:] - log_probs[:, :1],
    )


def _run_detector(image: Image.Image, height: int) -> Floats:
    """Return the quads of the text lines in the first `height` rows of `image`."""
    models = _load_models()
    [text_probabilities] = models.detector.run(None, {"x": _to_tensor(image)})
    quads, _ = models.extract_quads(text_probabilities[:, :, :height], (height, image.width))
    return np.asarray(quads, float).reshape(-1, 4, 2)


def _append_filler_text(image: Image.Image) -> Image.Image:
    """Return `image` with a band of text below it.

    The detection model scales its features by their mean over the whole image, and misses lines
    on a nearly blank page. The band brings that mean back to the range of an ordinary page.
    """
    extended = Image.new("RGB", (image.width, image.height + _FILLER_HEIGHT), "white")
    extended.paste(image)
    text = "Filler text 0123456789 " * (image.width // 200 + 1)
    draw, font = ImageDraw.Draw(extended), ImageFont.load_default(20)
    for top in range(image.height + 48, extended.height - 24, 28):
        draw.text((0, top), text, "black", font)
    return extended


def _to_tensor(image: Image.Image) -> np.ndarray:
    """Return an RGB image as (1, 3, height, width) in BGR order, scaled to the range -1 to 1."""
    pixels = np.asarray(image, np.float32)[:, :, ::-1] / 127.5 - 1
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None])


@cache
def _load_models() -> _Models:
    # ONNX Runtime reports usage to Microsoft unless this is set before it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
        import rapidocr
        from rapidocr.ch_ppocr_det.utils import DBPostProcess

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # The arena would keep the memory of the largest page for the life of the process.
        options.enable_cpu_mem_arena = False
        if (thread_count := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
            options.intra_op_num_threads = int(thread_count)
        model_directory = Path(rapidocr.__file__).parent / "models"
        detector, recognizer = (
            onnxruntime.InferenceSession(
                (model_directory / name).read_bytes(), options, providers=["CPUExecutionProvider"]
            )
            for name in ("PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx")
        )
    except (ImportError, OSError) as error:
        raise ReadError(
            f"OCR cannot start: {str(error).rstrip('.')}. Run pip install --force-reinstall "
            '".[ocr]" in your clone.'
        ) from None
    # These are RapidOCR's defaults, except that it stops at 1,000 lines.
    extract_quads = DBPostProcess(
        box_thresh=0.5, max_candidates=MAX_WORDS, unclip_ratio=1.6, use_dilation=True
    )
    alphabet = recognizer.get_modelmeta().custom_metadata_map["character"].splitlines()
    # Class 0 is the CTC blank, and the last class is the space.
    return _Models(detector, extract_quads, recognizer, ["", *alphabet, " "])
