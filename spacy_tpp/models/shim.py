"""Host a torch module in a thinc model: its mode, optimizer step and serialization."""

import contextlib
import multiprocessing
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

import safetensors.torch
import srsly
import torch
from thinc.api import Optimizer, Shim, get_torch_default_device
from torch import nn

from ..errors import TppError
from .migrations import WEIGHTS_VERSION, migrate_weights
from .muon import Muon, select_hidden_matrices
from .optimizers import MuonSettings, require_adam

_IMPORT_PID = os.getpid()


@cache
def supports_bfloat16(device: torch.device) -> bool:
    """Return whether `device` has bfloat16 instructions. Emulation is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class TorchShim(Shim):
    """A replacement for thinc's `PyTorchShim`, with three differences.

    The module is built late, once its labels are known. Weights are saved as safetensors and never
    pickled. The thinc optimizer only supplies the settings of torch's fused AdamW, which is several
    times faster and clips the norm of the whole gradient.

    Args:
        build_module: Returns the module, given the arguments of `build`.
        rate_scales: A factor on the learning rate for children of the module, by name.

    Attributes:
        saved_dtype: The precision of the weights in `to_bytes`.
        max_threads: A limit on torch's threads in training, or None.
        is_sharded: Whether training runs two halves of each batch in parallel threads.
    """

    def __init__(
        self, build_module: Callable[..., nn.Module], rate_scales: Mapping[str, float] | None = None
    ) -> None:
        super().__init__(None)
        self.build_module = build_module
        self.saved_dtype = torch.float32
        self.max_threads: int | None = None
        self.is_sharded = False
        self._rate_scales = rate_scales or {}
        self._mode: tuple[bool, float] | None = None
        self._creator_pid = os.getpid()

    @property
    def module(self) -> Any:
        """The torch module, or None before it is built or loaded."""
        return self._model

    @property
    def device(self) -> torch.device:
        return next(self._model.parameters()).device

    def build(self, **arguments: Any) -> None:
        """Create the module with random weights. `arguments` are saved with the weights."""
        self._set_module(self.build_module(**arguments), arguments)

    def clear(self) -> None:
        self._set_module(None, {})

    def _set_module(self, module: nn.Module | None, arguments: dict[str, Any]) -> None:
        self.cfg, self._optimizer, self._mode = arguments, None, None
        self._model = None if module is None else module.to(get_torch_default_device())

    @contextlib.contextmanager
    def enter_mode(self, *, is_train: bool, dropout: float) -> Iterator[Any]:
        """Yield the module in training or prediction mode. Prediction is thread-safe."""
        if self._mode != (is_train, dropout):
            self._model.train(is_train)
            for layer in self._model.modules():
                if isinstance(layer, nn.Dropout):
                    layer.p = dropout
            self._mode = is_train, dropout
        # Prediction stays in float32, so that results agree between machines and batch sizes. On a
        # CPU, compiling a bfloat16 kernel for each new shape costs more than it saves.
        device = self.device
        use_bfloat16 = is_train and device.type == "cuda" and supports_bfloat16(device)
        with (
            self.limit_threads(is_train=is_train),
            torch.set_grad_enabled(is_train),
            torch.autocast(device.type, torch.bfloat16, enabled=use_bfloat16),
        ):
            yield self._model

    @contextlib.contextmanager
    def limit_threads(self, *, is_train: bool) -> Iterator[None]:
        """Apply `max_threads` in training, and use one thread in a child process."""
        # A forked child hangs if it waits for its parent's OpenMP threads. One thread is also right
        # for each worker of `nlp.pipe(n_process=...)`, whatever the start method.
        is_forked = os.getpid() != _IMPORT_PID
        is_copy = os.getpid() != self._creator_pid and multiprocessing.parent_process() is not None
        limit = 1 if is_forked or is_copy else self.max_threads if is_train else None
        thread_count = torch.get_num_threads()
        if limit is None or limit >= thread_count:
            yield
            return
        torch.set_num_threads(limit)
        try:
            yield
        finally:
            if not is_forked:
                torch.set_num_threads(thread_count)

    def finish_update(self, optimizer: Optimizer) -> None:
        require_adam(optimizer)
        if self._optimizer is None:
            self._optimizer = self._create_optimizers(isinstance(optimizer, MuonSettings))
        groups = [group for part in self._optimizer for group in part.param_groups]
        weight_decay = optimizer.L2 if optimizer.L2_is_weight_decay else 0.0
        for group in groups:
            group.update(
                lr=optimizer.learn_rate * group["rate_scale"],
                betas=(optimizer.b1, optimizer.b2),
                eps=optimizer.eps,
                weight_decay=weight_decay if group["is_matrix"] else 0.0,
            )
        with self.limit_threads(is_train=True):
            if optimizer.L2 and not optimizer.L2_is_weight_decay:
                # As in thinc, the penalty is a part of the gradient that is clipped.
                for parameter in self._model.parameters():
                    if parameter.ndim > 1 and parameter.grad is not None:
                        parameter.grad.add_(parameter.detach(), alpha=optimizer.L2)
            if optimizer.grad_clip:
                parameters = [parameter for group in groups for parameter in group["params"]]
                nn.utils.clip_grad_norm_(parameters, optimizer.grad_clip, foreach=True)
            for part in self._optimizer:
                part.step()
                part.zero_grad()
            if optimizer.averages is not None:
                self._update_averages(optimizer)

    def _create_optimizers(self, use_muon: bool) -> list[torch.optim.Optimizer]:
        matrices = set(select_hidden_matrices(self._model) if use_muon else ())
        other_parameters = set(self._model.parameters()) - matrices
        adam = torch.optim.AdamW(self._group_parameters(other_parameters), fused=True)
        return [adam, Muon(self._group_parameters(matrices))] if matrices else [adam]

    def _group_parameters(self, selected: set[torch.Tensor]) -> list[dict[str, Any]]:
        groups: dict[tuple[float, bool], list[nn.Parameter]] = {}
        for name, parameter in self._model.named_parameters():
            if parameter in selected:
                rate_scale = self._rate_scales.get(name.partition(".")[0], 1.0)
                groups.setdefault((rate_scale, parameter.ndim > 1), []).append(parameter)
        return [
            {"params": parameters, "rate_scale": rate_scale, "is_matrix": is_matrix}
            for (rate_scale, is_matrix), parameters in groups.items()
        ]

    @torch.no_grad()
    def _update_averages(self, optimizer: Any) -> None:
        for name, parameter in self._model.named_parameters():
            key = (self.id, name)
            optimizer.nr_update[key] += 1
            if key not in optimizer.averages:
                optimizer.averages[key] = parameter.clone()
            # The same decay as thinc's own averages.
            optimizer.averages[key].lerp_(parameter, max(9 / (10 + optimizer.nr_update[key]), 1e-4))

    @contextlib.contextmanager
    def use_params(self, params: dict[Any, Any] | None) -> Iterator[None]:
        originals = []
        if params and self._model is not None:
            for name, parameter in self._model.named_parameters():
                if (self.id, name) in params:
                    originals.append((parameter, parameter.data))
                    parameter.data = params[self.id, name]
        try:
            yield
        finally:
            for parameter, data in originals:
                parameter.data = data

    def to_device(self, device_type: str, device_id: int) -> None:
        if self._model is not None:
            self._model.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")

    def copy(self) -> "TorchShim":
        # The optimizer's averages are keyed by id, so a copy needs its own.
        shim = super().copy()
        shim.id = Shim(None).id
        return shim

    def __getstate__(self) -> dict[str, Any]:
        # multiprocessing sends each tensor as a file descriptor, and forkserver accepts only 256.
        return {**self.__dict__, "_optimizer": None, "_model": self._serialize(torch.float32)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _model=None)
        self.from_bytes(state["_model"])

    def to_bytes(self) -> bytes:
        return self._serialize(self.saved_dtype)

    def _serialize(self, dtype: torch.dtype) -> bytes:
        weights = None
        if self._model is not None:
            state = {
                name: value.to("cpu", dtype if value.is_floating_point() else None)
                for name, value in self._model.state_dict().items()
            }
            weights = safetensors.torch.save(state)
        return srsly.msgpack_dumps(
            {"version": WEIGHTS_VERSION, "arguments": self.cfg, "safetensors": weights}
        )

    def from_bytes(self, data: bytes) -> "TorchShim":
        saved = srsly.msgpack_loads(data)
        if saved["version"] > WEIGHTS_VERSION:
            raise TppError(
                f"The weights were saved in format version {saved['version']}, and this release "
                f"reads up to version {WEIGHTS_VERSION}. Upgrade spacy-tpp."
            )
        if saved["safetensors"] is None:
            return self
        with self.limit_threads(is_train=False):
            module = self.build_module(**saved["arguments"])
            weights = safetensors.torch.load(saved["safetensors"])
            try:
                module.load_state_dict(migrate_weights(module, weights, saved["version"]))
            except RuntimeError as error:
                self.clear()
                raise TppError(
                    f"The saved weights do not fit the model in the config: {error}"
                ) from None
        # Other threads see the module only once it has its weights.
        self._set_module(module, saved["arguments"])
        return self
