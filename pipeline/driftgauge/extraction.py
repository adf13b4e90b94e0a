"""Embeddings and predicted labels from a PyTorch classifier, as in the DriftLens paper.

PyTorch is imported only when a model runs, so driftgauge does not depend on it.
"""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from driftgauge.arrays import Float32, Texts
from driftgauge.errors import DriftgaugeError
from driftgauge.events import label_column

Pooling = Literal["first", "last", "mean", "flatten"]

_HOOKS = threading.Lock()


@dataclass(frozen=True)
class Extracted:
    """One batch. `embeddings` is (n, d) and `labels` is (n,). `output` is what the model returned."""

    embeddings: Float32
    labels: Texts
    output: Any


class Extractor:
    """Call it in place of the model. One forward pass gives the output, the embeddings and the labels.

    `layer` is a name from `model.named_modules()`. `pooling` makes one vector of what that layer gives for
    an input: its "first" or "last" token, the "mean" over tokens or pixels, or all of it ("flatten").
    Padding is left out by the `attention_mask` argument.

    The label is the class with the highest score, named by `classes` or by a Hugging Face model's
    `id2label`. For any other rule, `predict` takes the model's output and gives one label per input.
    The model is left as it was, and threads may share an extractor.
    """

    def __init__(
        self,
        model: Any,
        layer: str,
        pooling: Pooling,
        *,
        classes: Sequence[str] | None = None,
        predict: Callable[[Any], Any] | None = None,
    ) -> None:
        if pooling not in get_args(Pooling):
            raise DriftgaugeError(f"pooling is {pooling!r}. Give one of {', '.join(get_args(Pooling))}.")
        layers = dict(model.named_modules())
        if layer not in layers:
            near = get_close_matches(layer, layers, 5) or [name for name, _ in model.named_children()]
            raise DriftgaugeError(
                f"The model has no layer {layer!r}. Try {near}, or see model.named_modules()."
            )
        self._model, self._name, self._layer, self._pooling = model, layer, layers[layer], pooling
        named = getattr(getattr(model, "config", None), "id2label", None) or {}
        self._classes = [named[index] for index in sorted(named)] if classes is None else list(classes)
        self._predict = predict or self._best_class

    def __call__(self, *inputs: Any, **named: Any) -> Extracted:
        import torch

        if self._model.training:
            raise DriftgaugeError(
                "The model is in training mode, where dropout adds noise. Call model.eval()."
            )
        caller, pooled = threading.get_ident(), []

        def capture(_layer: Any, _inputs: Any, output: Any) -> None:
            if threading.get_ident() == caller:
                vectors = self._pool(_first_tensor(output), named.get("attention_mask"))
                # A copy, since the next layer may work in place.
                pooled.append(vectors.to("cpu", torch.float32, copy=True))

        with _HOOKS:  # PyTorch numbers hooks without a lock.
            hook = self._layer.register_forward_hook(capture)
        with hook, torch.inference_mode():
            output = self._model(*inputs, **named)
        if not pooled:
            raise DriftgaugeError(
                f"The model never called {self._name!r}. Name a layer that its forward runs."
            )
        embeddings = pooled[-1].contiguous().numpy()
        labels = self._predict(output)
        labels = label_column(labels.tolist() if hasattr(labels, "tolist") else labels)
        if len(labels) != len(embeddings):
            raise DriftgaugeError(
                f"There are {len(labels)} labels for {len(embeddings)} embeddings. "
                "Name a layer whose first axis is the batch."
            )
        return Extracted(embeddings, labels, output)

    def _pool(self, states: Any, mask: Any) -> Any:
        """`states` is (n, d), (n, tokens, d) or (n, channels, height, width)."""
        if self._pooling == "flatten" or states.ndim == 2:
            return states.reshape(len(states), -1)
        if states.ndim > 3 and self._pooling == "mean":
            return states.float().flatten(2).mean(2)
        if states.ndim != 3:
            raise DriftgaugeError(
                f"{self._name!r} gives the shape {tuple(states.shape)}, which has no tokens. "
                "Use the pooling 'mean' or 'flatten'."
            )
        real = self._real_tokens(states, mask)
        if self._pooling == "mean":
            return states.float().masked_fill(~real[..., None], 0).sum(1) / real.sum(1, keepdim=True)
        # argmax gives the first of equals, so this holds for padding on either side.
        token = (real.int() if self._pooling == "first" else real.cumsum(1)).argmax(1)
        return states[range(len(states)), token]

    def _real_tokens(self, states: Any, mask: Any) -> Any:
        if mask is None:
            return states.new_ones(states.shape[:2]).bool()
        # Hugging Face's speech models take a mask over samples, and their layers give frames.
        to_frames = getattr(self._model, "_get_feature_vector_attention_mask", None)
        if mask.shape != states.shape[:2] and to_frames:
            mask = to_frames(states.shape[1], mask)
        if mask.shape != states.shape[:2]:
            raise DriftgaugeError(
                f"attention_mask has the shape {tuple(mask.shape)}, but {self._name!r} gives "
                f"{tuple(states.shape)}. Name a layer that gives (batch, tokens, features)."
            )
        return mask.to(states.device).bool()

    def _best_class(self, output: Any) -> list[object]:
        scores = _first_tensor(output)
        if scores.ndim != 2 or scores.shape[1] < 2 or len(self._classes) not in (0, scores.shape[1]):
            raise DriftgaugeError(
                f"The model's output has the shape {tuple(scores.shape)}, not one score for each of "
                f"{len(self._classes) or 'several'} classes. Check `classes`, or give `predict`."
            )
        return [self._classes[index] if self._classes else index for index in scores.argmax(1).tolist()]


def save(path: str | Path, batches: Iterable[Extracted]) -> int:
    """Write an .npz file for `fit`, `calibrate`, `score` or `produce`, and give its number of rows."""
    if Path(path).suffix != ".npz":
        raise DriftgaugeError(f"{path} must end in .npz.")
    embeddings, labels = [], []
    for batch in batches:
        embeddings.append(batch.embeddings)
        labels += [label or "" for label in batch.labels]
    if len({matrix.shape[1] for matrix in embeddings}) != 1:
        raise DriftgaugeError(
            "The batches differ in dimension. Pool over tokens, or pad every batch to one length."
            if embeddings
            else "There are no batches to save."
        )
    np.savez(path, embeddings=np.concatenate(embeddings), labels=np.array(labels, str))
    return len(labels)


def _first_tensor(output: Any) -> Any:
    """Modules return a tensor, a tuple or a mapping. A Hugging Face one may have a loss before its logits."""
    if isinstance(output, Mapping):
        return _first_tensor(output["logits"] if "logits" in output else next(iter(output.values())))
    return _first_tensor(output[0]) if isinstance(output, tuple | list) else output
