"""A model as one safetensors file: arrays as tensors, all else as JSON in the header."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from choicebench.datasets.cache import replacing
from choicebench.datasets.errors import InputError
from choicebench.learners.base import Learner
from choicebench.learners.calibration import Calibration
from choicebench.learners.metrics import METRICS, Metric
from choicebench.learners.model import Model
from choicebench.learners.packing import Packing
from choicebench.learners.plugins.loading import anchored, relative
from choicebench.learners.plugins.origins import Origins
from choicebench.learners.plugins.registry import find_learner
from choicebench.learners.shortcut import model_of, plain_learner, shortcut_to

FORMAT_VERSION = 2
Header = dict[str, Any]  # JSON


def save_model(model: Learner | Model, path: str | Path) -> None:
    """Write a fitted learner, with its encoding, calibration and decision, to one file."""
    fitted = model if isinstance(model, Model) else model_of(model)
    content = model_bytes(fitted, Path(path).parent)
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(content)


def load_model(path: str | Path, learner: str | type[Learner] | None = None) -> Learner:
    """A saved learner, ready to predict.

    A plugin's model imports the plugin from where it was, unless `learner` says where it is now.
    """
    return shortcut_to(read_model(path, learner))


def model_bytes(model: Model, folder: Path = Path()) -> bytes:
    """The content of a model's file. A plugin's path is stored relative to the `folder` that the file will be in."""
    from safetensors.numpy import save

    packing = _ModelPacking({}, Origins(folder))
    encoder = model.encoder
    source = {
        "dataset": "table" if model.reading else None,
        "options": model.reading,
        "features": encoder.inputs,
        "categories": encoder.categories,
    }
    header = {"format_version": FORMAT_VERSION, "source": source, **packing.pack_model(model)}
    return save(packing.tensors, metadata={"choicebench": json.dumps(header)})


def read_model(path: str | Path, learner: str | type[Learner] | None = None) -> Model:
    """The model in a file. The arguments are those of `load_model`."""
    from safetensors.numpy import load_file

    header = _header(Path(path))
    kind = find_learner(learner) if isinstance(learner, str) else learner
    origins = Origins(Path(path).parent, stand_in=kind, of_format_1=header["format_version"] == 1)
    model = _ModelPacking(load_file(path), origins).unpack_model(header)
    model.reading = header["source"]["options"] if header["source"]["dataset"] == "table" else {}
    return model


def copy_model(source: Path, target: Path) -> None:
    """Copy a model's file to another folder, from which it still finds its plugins."""
    from safetensors.numpy import load_file, save

    def rebased(part: Header) -> Header:
        if "own_code_hash" in part:
            part["learner"] = relative(anchored(part["learner"], source.parent), target.parent.resolve())
        return part

    header = json.loads(json.dumps(_header(source)), object_hook=rebased)
    with replacing(target) as scratch:
        scratch.write_bytes(save(load_file(source), metadata={"choicebench": json.dumps(header)}))


def read_source(path: str | Path) -> dict[str, Any]:
    """How a model's training data was read, so that `predict` can read new files alike."""
    return _header(Path(path))["source"]


class _ModelPacking(Packing):
    """Models can hold models, as an ensemble does."""

    def __init__(self, tensors: dict[str, np.ndarray], origins: Origins) -> None:
        super().__init__(tensors)
        self.origins = origins

    def pack(self, value: Any, where: str) -> Any:
        if isinstance(value, Model):
            return ["model", self.pack_model(value)]
        if isinstance(value, Learner) and value._passes_to:
            return ["fitted", self.pack_model(model_of(value))]
        if isinstance(value, Learner):
            return ["learner", self._pack_learner(type(value), value.params())]
        if isinstance(value, Metric):  # a plugin's metric has done its work once the fit is over
            return value.name if value in METRICS.values() else None
        return super().pack(value, where)

    def unpack(self, packed: Any) -> Any:
        match packed:
            case ["model", content]:
                return self.unpack_model(content)
            case ["fitted", content]:
                return shortcut_to(self.unpack_model(content))
            case ["learner", content]:
                return self._kind(content)(**self.unpack(content["params"]))
        return super().unpack(packed)

    def pack_model(self, model: Model) -> Header:
        learner = model.learner
        around = {
            "setting_": learner.setting_,
            "decision_": learner.decision_,
            "encoder_": model.encoder,
            "thresholds_": model.thresholds,
            "calibration_": model.calibration,
        }
        return self._pack_learner(model.kind, model.params) | {
            "state": self.pack(learner.state(), "self"),
            "around": self.pack(around, "model"),
        }

    def unpack_model(self, header: Header) -> Model:
        learner = plain_learner(self._kind(header), self.unpack(header["params"]))
        state = self.unpack(header["state"])
        around = self.unpack(header["around"]) if "around" in header else _around_of_format_1(state)
        model = Model.around(learner, around["encoder_"], around["setting_"])
        learner.decision_, model.thresholds = around["decision_"], around["thresholds_"]
        learner.load_state(state)
        model.calibration = around["calibration_"] or (Calibration() if learner.probabilistic else None)
        return model

    def _pack_learner(self, kind: type[Learner], params: dict[str, Any]) -> Header:
        reference, code_hash = self.origins.stored(kind)
        portable = {name: value for name, value in params.items() if name != "device"}
        return {"learner": reference, "own_code_hash": code_hash, "params": self.pack(portable, "params")}

    def _kind(self, header: Header) -> type[Learner]:
        return self.origins.found(header["learner"], header["own_code_hash"])


def _around_of_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """That format kept the model's parts among the learner's state, and had no calibration."""
    names = ("setting_", "metric_", "decision_", "encoder_", "thresholds_")
    return {name: state.pop(name, None) for name in names} | {"calibration_": None}


def _header(path: Path) -> dict[str, Any]:
    from safetensors import SafetensorError, safe_open

    if not path.is_file():
        raise InputError(f"{path} is not a model file. A run keeps its models in the folder `models`.")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})["choicebench"])
    except SafetensorError, KeyError:
        raise InputError(f"{path} is damaged, or is not a model that choicebench saved.") from None
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {header['format_version']}. Upgrade choicebench to open it."
        )
    return header
