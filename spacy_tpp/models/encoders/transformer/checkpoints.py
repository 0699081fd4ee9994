"""Initialize an encoder from a pretrained checkpoint."""

import json
from typing import Any

from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from ....errors import TppError
from ....features.transformer.options import TransformerOptions
from ....features.transformer.word_pieces import SpecialTokenIds
from ...shim import TorchShim
from .backbones import get_backbone_class


def load_checkpoint(shim: TorchShim, options: TransformerOptions) -> None:
    """Build the module of `shim` with the config, tokenizer and weights of `options.name`.

    Raises:
        TppError: The checkpoint is missing, incomplete, pickled or does not match `options`.
    """
    name = options.name
    config = _load_pretrained(AutoConfig, name)
    backbone_class = get_backbone_class(config.model_type, name)
    if options.width not in (None, config.hidden_size):
        options.raise_invalid("width", f"{config.hidden_size}, the hidden size of {name}")
    if options.layers is not None:
        layer_count = config.num_hidden_layers
        if not 1 <= options.layers <= layer_count:
            expected = f"null, or from 1 to {layer_count}, the layer count of {name}"
            options.raise_invalid("layers", expected)
        config.num_hidden_layers = options.layers
    config_values = json.loads(config.to_json_string(use_diff=False))
    config_values.pop("_name_or_path", None)

    tokenizer = _load_pretrained(AutoTokenizer, name)
    special_ids = [getattr(tokenizer, f"{token}_token_id") for token in SpecialTokenIds._fields]
    # A directory without tokenizer files gives a tokenizer that has only special tokens.
    if None in special_ids or not tokenizer.is_fast or len(tokenizer) <= len(special_ids):
        raise TppError(
            f"{name}: no usable tokenizer was found. The model needs its tokenizer.json, "
            "with classification, separator, padding, unknown and mask tokens."
        )

    pretrained, loading_info = _load_pretrained(
        AutoModel,
        name,
        config=config,
        use_safetensors=True,
        output_loading_info=True,
        attn_implementation=backbone_class.attention_implementation,
        key_mapping=backbone_class.weight_name_mapping,
    )
    shim.build(
        config=json.dumps(config_values),
        tokenizer=tokenizer.backend_tokenizer.to_str(),
        special_token_ids=special_ids,
    )
    network = shim.module.backbone.network
    parameter_names = {parameter_name for parameter_name, _ in network.named_parameters()}
    if missing_names := sorted(parameter_names.intersection(loading_info["missing_keys"])):
        shim.clear()
        raise TppError(
            f"{name}: the checkpoint lacks {len(missing_names)} of the model's weights, such as "
            f"{missing_names[0]}, which would remain random."
        )
    weights = pretrained.state_dict()
    network.load_state_dict({key: weights[key] for key in network.state_dict()})


def read_hidden_size(name: str) -> int:
    """Return the hidden size of the model `name`, reading only its config."""
    return _load_pretrained(AutoConfig, name).hidden_size


def _load_pretrained(loader: Any, name: str, **arguments: Any) -> Any:
    # The library would log every unused weight, and `layers` leaves many unused on purpose.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        return loader.from_pretrained(name, trust_remote_code=False, **arguments)
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise TppError(
            f"{name}: this model could not be loaded. Give a name on the Hugging Face Hub, "
            "or a directory with config.json, the tokenizer's files and model.safetensors. "
            f"Pickled weights (pytorch_model.bin) are never read. Cause: {error}"
        ) from None
    finally:
        logging.set_verbosity(verbosity)
