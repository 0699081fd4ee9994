"""The thinc optimizers that the models accept. They supply settings to torch's optimizers."""

from collections.abc import Iterable

from spacy.util import registry
from thinc.api import Optimizer

from ..errors import TppError


class MuonSettings(Optimizer):
    """Selects Muon for the hidden weight matrices. All other parameters train with AdamW."""


@registry.optimizers("spacy_tpp.Muon.v1")
def create_muon(
    learn_rate: float | Iterable[float] = 0.002,
    *,
    L2: float = 0.02,
    beta2: float = 0.98,
    grad_clip: float = 1.0,
    use_averages: bool = False,
) -> Optimizer:
    """Create an optimizer with which the compact models need fewer pages than with `Adam.v1`.

    The arguments are those of `Adam.v1`, and suitable learning rates are about the same.
    """
    return MuonSettings(
        learn_rate,  # type: ignore[arg-type]
        L2=L2,
        beta2=beta2,
        grad_clip=grad_clip,
        use_averages=use_averages,
    )


def require_adam(optimizer: Optimizer) -> None:
    """Raise `TppError` unless `optimizer` has the settings of Adam."""
    if optimizer.use_radam or not (optimizer.b1 and optimizer.b2):
        raise TppError(
            "These models train with Adam or Muon. Set [training.optimizer] to @optimizers = "
            '"Adam.v1" or "spacy_tpp.Muon.v1".'
        )
