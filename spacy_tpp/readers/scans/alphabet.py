"""Detect letters that are outside the alphabet of the recognition model.

The model has no Cyrillic, Arabic, Hebrew, Thai, Korean or Indic letters, and lacks many Greek and
Vietnamese ones. It skips them with high confidence, so its scores do not reveal the loss. Its
hidden state does: a two-layer classifier on each frame tells such letters from dirt, signatures
and blurred Latin text. `project/train_alphabet_classifier.py` trains it on generated lines.
"""

import re
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load_file

from ...geometry.boxes import Floats
from .engine import FRAME_WIDTH, LINE_HEIGHT, RecognizedLine, recognize_line

WEIGHTS_PATH = Path(__file__).with_name("alphabet.safetensors")

# Log odds above which a line is examined again, and above which it is reported.
_CANDIDATE_THRESHOLD = -2.0
_REPORT_THRESHOLD = 2.5
_EMPTY_LINE_THRESHOLD = -1.0
# Widths in pixels. A line is nearly empty with less than one character per `_EMPTY_LINE_WIDTH`.
_EMPTY_LINE_WIDTH = 120
_WINDOW_RADIUS = 110
_WINDOW_STRETCHES = (0.9, 1.3)
_CJK_LETTER = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")


def has_unsupported_letters(line_image: Image.Image, line: RecognizedLine) -> bool:
    """Return whether `line_image`, which was recognized as `line`, has letters the model lacks."""
    # Vertical Japanese and Chinese lose their rotated punctuation, which is no missing letter.
    if line.score > 0.9 and len(_CJK_LETTER.findall(line.text)) > max(4, len(line.text) / 2):
        return False
    frame_logits = _compute_frame_logits(line)
    log_odds = [np.logaddexp.reduce(frame_logits)]
    if log_odds[0] < _CANDIDATE_THRESHOLD:
        return False
    # A detected line with hardly any recognized character needs less evidence.
    is_nearly_empty = (
        max(1, sum(map(str.isalnum, line.text))) < line_image.width / _EMPTY_LINE_WIDTH
    )
    if is_nearly_empty and log_odds[0] > _EMPTY_LINE_THRESHOLD:
        return True
    # Latin context makes the model read a foreign word as Latin, so the word is recognized alone.
    center = int(frame_logits.argmax()) * FRAME_WIDTH + FRAME_WIDTH // 2
    left, right = max(0, center - _WINDOW_RADIUS), min(line_image.width, center + _WINDOW_RADIUS)
    window = line_image.crop((left, 0, right, LINE_HEIGHT))
    for stretch in _WINDOW_STRETCHES:
        stretched = window.resize((max(FRAME_WIDTH, int(window.width * stretch)), LINE_HEIGHT))
        log_odds.append(np.logaddexp.reduce(_compute_frame_logits(recognize_line(stretched))))
    return bool(np.mean(log_odds) > _REPORT_THRESHOLD)


def _compute_frame_logits(line: RecognizedLine) -> Floats:
    weights = _load_weights()
    hidden = np.maximum(line.frame_features @ weights["hidden_weight"] + weights["hidden_bias"], 0)
    return hidden @ weights["output_weight"] + weights["output_bias"]


@cache
def _load_weights() -> dict[str, Floats]:
    return load_file(WEIGHTS_PATH)
