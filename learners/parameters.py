"""A learner's parameters are its annotated attributes, each declared once."""

import inspect
from annotationlib import Format, get_annotations
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, fields
from functools import cache
from typing import Any, ClassVar, Literal, cast, dataclass_transform, get_args, get_origin, get_type_hints

from choicebench.datasets.errors import InputError, unknown
from choicebench.learners.space import Range


@dataclass_transform(kw_only_default=True, eq_default=False)
class Parameterised:
    """Turns a subclass's annotated attributes into keyword parameters. Names that end in `_` are learned state."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def __init_subclass__(cls) -> None:
        if "__init__" in vars(cls):
            raise TypeError(
                f"{cls.__name__} defines __init__. Declare parameters as `width: int = 64` instead."
            )
        declared = get_annotations(cls, format=Format.FORWARDREF)
        cls.__annotations__ = {name: kind for name, kind in declared.items() if not name.endswith("_")}
        for base in cls.__bases__:
            if issubclass(base, Parameterised) and base is not Parameterised:
                for name, kind in parameter_types(base).items():
                    if name in vars(cls):  # `epochs = 5` overrides a default, too
                        cls.__annotations__.setdefault(name, kind)
        dataclass(cls, kw_only=True, eq=False)

    def __post_init__(self) -> None:
        for name, kind in parameter_types(type(self)).items():
            if get_origin(kind) is Literal and getattr(self, name) not in get_args(kind):
                raise unknown(f"`{name}`", getattr(self, name), get_args(kind))

    def require_at_least(self, least: float, *parameters: str) -> None:
        """For `__post_init__`: refuse a value below `least` in any of the named parameters. None passes."""
        for name in parameters:
            value = getattr(self, name)
            if value is not None and not value >= least:
                raise InputError(f"`{name}` must be at least {least}, not {value}.")

    @classmethod
    def space(cls) -> dict[str, Range]:
        """The ranges of the parameters that were declared with `tunable`."""
        return {field.name: field.metadata["range"] for field in fields(cls) if "range" in field.metadata}

    def params(self) -> dict[str, Any]:
        """Every parameter's value."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Of a user's function, whose types may have been imported only under `TYPE_CHECKING`."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters


def parameter_types(kind: type[Parameterised]) -> dict[str, Any]:
    """Each parameter's declared type."""
    return _types(cast(Any, kind))


@cache
def _types(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {parameter.name: hints[parameter.name] for parameter in fields(kind)}
