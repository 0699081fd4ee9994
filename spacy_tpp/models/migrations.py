"""Upgrade weights that an earlier release saved."""

from typing import Any

from torch import Tensor, nn

# Version 2 renamed layers and added inputs.
WEIGHTS_VERSION = 2


def migrate_weights(module: Any, weights: dict[str, Tensor], version: int) -> dict[str, Tensor]:
    """Return `weights`, saved in format `version`, as a state dict for `module`.

    Each submodule maps its old attribute names to new ones in `version_1_names`. The root module
    may define `migrate_weights(weights, version)` for other changes.
    """
    if version == WEIGHTS_VERSION:
        return weights
    weights = {_rename_version_1_key(module, key): value for key, value in weights.items()}
    if hasattr(module, "migrate_weights"):
        weights = module.migrate_weights(weights, version)
    return weights


def _rename_version_1_key(module: nn.Module | None, key: str) -> str:
    names = []
    for old_name in key.split("."):
        names.append(getattr(module, "version_1_names", {}).get(old_name, old_name))
        module = getattr(module, names[-1], None)
    return ".".join(names)
