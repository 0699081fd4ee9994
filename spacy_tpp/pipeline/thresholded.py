"""The base class of components that calibrate their scores and apply a threshold."""

from collections.abc import Sequence
from typing import Any

from spacy.training import Example

from ..decoding.confidence import Calibration
from .base import TokenPathPipe
from .matching import MatchResult

DEFAULT_THRESHOLD = 0.5
# The candidates that `calibrate` tries on uncalibrated scores. Ties go to the earlier one.
_CANDIDATE_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7)


class ThresholdedPipe(TokenPathPipe):
    """A component that discards predictions with a calibrated score below `threshold`."""

    def __init__(self, *args: Any, threshold: float | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._threshold = threshold

    def match_predictions(self, example: Example) -> MatchResult:
        """Match this component's predictions in `example` to the gold annotations."""
        raise NotImplementedError

    def passes_threshold(self, label: str, score: float, threshold: float) -> bool:
        return score >= threshold

    @property
    def threshold(self) -> float:
        """The configured threshold, or else the one that `calibrate` selected, or else 0.5."""
        if self._threshold is not None:
            return self._threshold
        return self._settings.get("threshold", DEFAULT_THRESHOLD)

    @threshold.setter
    def threshold(self, value: float) -> None:
        self._threshold = value

    @property
    def calibration(self) -> Calibration:
        return Calibration(*self._settings.get("calibration", ()))

    def calibrate(self, examples: Sequence[Example]) -> None:
        """Select the threshold with the best F1 on dev `examples`, and fit the scores to them.

        The preceding components must have annotated each `example.predicted`.
        """
        self._adopt_default_weights()
        self._allows_default_weights = None
        self.cfg["calibration"] = list(Calibration())
        configured_threshold, self._threshold = self._threshold, min(_CANDIDATE_THRESHOLDS)
        try:
            list(self.pipe(example.predicted for example in examples))
        finally:
            self._threshold = configured_threshold
        results = list(map(self.match_predictions, examples))
        gold_count = sum(result.gold_counts.total() for result in results)
        selections = {
            threshold: [
                prediction
                for result in results
                for prediction in result.predictions
                if self.passes_threshold(prediction.label, prediction.score, threshold)
            ]
            for threshold in _CANDIDATE_THRESHOLDS
        }

        def compute_f1(threshold: float) -> float:
            correct_count = sum(prediction.is_correct for prediction in selections[threshold])
            return 2 * correct_count / (len(selections[threshold]) + gold_count or 1)

        best_threshold = max(_CANDIDATE_THRESHOLDS, key=compute_f1)
        calibration = Calibration.fit(
            [prediction.score for prediction in selections[best_threshold]],
            [prediction.is_correct for prediction in selections[best_threshold]],
        )
        self.cfg["threshold"] = calibration.apply([best_threshold])[0]
        self.cfg["calibration"] = list(calibration)
