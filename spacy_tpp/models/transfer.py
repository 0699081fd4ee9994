"""Initialize a model from the weights of one that was trained on other labels."""

from thinc.api import Model

from ..errors import TppError
from .wrappers import get_shim


def copy_weights(source: Model, target: Model) -> None:
    """Copy the weights of `source`. Labels that it lacks keep their initial weights."""
    source_shim, target_shim = get_shim(source), get_shim(target)
    weights, initial_weights = source_shim.module.state_dict(), target_shim.module.state_dict()
    label_parameters = getattr(target_shim.module, "label_parameters", ())
    shapes, expected_shapes = (
        {
            name: value.shape[1:] if name in label_parameters else value.shape
            for name, value in state.items()
        }
        for state in (weights, initial_weights)
    )
    if shapes != expected_shapes:
        raise TppError(
            "The pipeline to start from has another architecture or other sizes. Match its config, "
            "or remove [initialize.after_init]."
        )
    for name in label_parameters:
        # The first row is for "no label".
        source_rows = dict(zip([None, *source_shim.cfg["labels"]], weights[name], strict=True))
        weights[name] = initial_weights[name]
        for row, label in zip(weights[name], [None, *target_shim.cfg["labels"]], strict=True):
            row.copy_(source_rows.get(label, row))
    target_shim.module.load_state_dict(weights)
