"""The options that determine how a command processes each file."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Literal

import spacy_tpp

from ..errors import TppError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

DEFAULT_MAX_MEMORY = 4000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The values of the command-line options of the same names.

    Attributes:
        model: The name or directory of a pipeline, or None to read files without predicting.
        timeout: The time limit for a file in seconds, or None to derive it from the page count.
        max_memory: The number of megabytes by which a file may grow its worker process.
    """

    model: str | None = None
    gpu_id: int = -1
    password: str | None = None
    pages: list[int] | None = None
    ocr: Literal["auto", "always", "never"] = "auto"
    min_score: float = 0.0
    date_order: str | None = None
    decimal_mark: str | None = None
    timeout: int | None = None
    max_memory: int = DEFAULT_MAX_MEMORY

    def load_pipeline(self) -> "Language | None":
        """Load `model` on the selected device."""
        if self.model is None:
            return None
        if self.gpu_id >= 0:
            require_gpu(self.gpu_id)
        try:
            return spacy_tpp.load(self.model)
        except TppError:
            raise
        except (OSError, ValueError) as error:
            reason = " ".join(str(error).split())
            raise TppError(
                f"{self.model}: the pipeline cannot be loaded, and may be damaged: {reason}"
            ) from None

    def get_identity(self, model_digest: str, output_format: str) -> dict[str, str]:
        """Return everything that determines the output, which a resumed run must not change."""
        return {
            "version of spacy-tpp": version("spacy-tpp"),
            "--model": model_digest or str(self.model),
            "--format": output_format,
            "--pages": str(self.pages),
            "--ocr": self.ocr,
            "--min-score": str(self.min_score),
            "--date-order": str(self.date_order),
            "--decimal-mark": str(self.decimal_mark),
        }


def convert_to_record(doc: "Doc", settings: Settings) -> dict[str, Any]:
    """Return the record that `extract` writes for a predicted Doc."""
    return spacy_tpp.to_record(
        doc,
        min_score=settings.min_score,
        date_order=settings.date_order,
        decimal_mark=settings.decimal_mark,
    )


def require_gpu(gpu_id: int) -> None:
    """Make spaCy use the GPU `gpu_id`, or raise `TppError` with the requirements."""
    import spacy

    try:
        spacy.require_gpu(gpu_id)
    except (ValueError, RuntimeError) as error:  # CuPy raises RuntimeError for an unknown id.
        reason = str(error).removeprefix("Cannot use GPU, ").rstrip(".")
        raise TppError(
            f"GPU {gpu_id} cannot be used: {reason}. Leave out --gpu-id to run on the CPU. "
            "An NVIDIA GPU needs a CUDA build of PyTorch and the CuPy package for the same "
            "CUDA version."
        ) from None
