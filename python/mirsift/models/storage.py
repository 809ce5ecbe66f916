"""The model file: safetensors arrays, and a JSON header that arranges them into steps."""

import dataclasses
import hashlib
import json
import math
import typing
from importlib import import_module
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from mirsift.models.steps import Step, check

FORMAT_VERSION = 1
MAX_FILE_BYTES = 1 << 30
MAX_DEPTH = 32

#: A step's kind is `MODULE.Class`. A file can name steps of these modules of `mirsift.models` only.
STEP_MODULES = (
    "classifiers",
    "encoders",
    "essential",
    "families",
    "features",
    "hairpin",
    "ldr",
    "scanner",
    "steps",
    "trees",
)

_HEADER_KEY = "mirsift"
type _Arrays = dict[str, NDArray[Any]]


class NewerFormatError(ValueError):
    """The file comes from a later release."""


def serialise(step: Step, header: dict[str, Any]) -> bytes:
    """The bytes of a model file. Equal models give equal bytes."""
    arrays: _Arrays = {}
    document = {"format": FORMAT_VERSION, **header, "step": _encode(step, arrays)}
    document = json.loads(json.dumps(document, default=_plain))
    document["checksum"] = _checksum(document, arrays)
    data = safetensors.numpy.save(arrays, {_HEADER_KEY: json.dumps(document)})
    check(len(data) <= MAX_FILE_BYTES, f"the model is larger than {MAX_FILE_BYTES:,} bytes")
    return data


def deserialise(path: Path) -> tuple[Step, dict[str, Any]]:
    """The step and the rest of the header. A fault of any kind is a `ValueError`."""
    try:
        check(path.stat().st_size <= MAX_FILE_BYTES, f"it is over {MAX_FILE_BYTES:,} bytes")
        with safetensors.safe_open(path, "numpy") as file:  # type: ignore[no-untyped-call, unused-ignore]
            text = (file.metadata() or {}).get(_HEADER_KEY, "")
            check(text, "it has no mirsift header")
            document = json.loads(text)
            if (version := document["format"]) > FORMAT_VERSION:
                raise NewerFormatError(
                    f"{path} has model format {version}, and this mirsift reads up to "
                    f"{FORMAT_VERSION}; install a newer mirsift"
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        check(document.pop("checksum") == _checksum(document, arrays), "its checksum is wrong")
        return _decode(document.pop("step"), Step, arrays, 0), document
    except OSError, MemoryError, NewerFormatError:
        raise
    except Exception as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ValueError(f"{path} is damaged or not a mirsift model: {reason[:200]}") from error


def _checksum(document: dict[str, Any], arrays: _Arrays) -> str:
    digest = hashlib.sha256(json.dumps(document, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(f"{name} {arrays[name].dtype} {arrays[name].shape}".encode())
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a model file cannot store {type(value).__name__}")


def _encode(value: Any, arrays: _Arrays) -> Any:
    if isinstance(value, Step) and dataclasses.is_dataclass(value):
        package, _, module = type(value).__module__.rpartition(".")
        if package != __package__ or module not in STEP_MODULES:
            raise TypeError(f"a model file cannot store {type(value).__name__}")
        names = [field.name for field in dataclasses.fields(value) if field.init]
        fields = {name: _encode(getattr(value, name), arrays) for name in names}
        return {"kind": f"{module}.{type(value).__name__}", "fields": fields}
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.array(value, order="C")
        return {"array": name}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, dict):
        return {key: _encode(item, arrays) for key, item in value.items()}
    return value


def _decode(value: Any, wanted: Any, arrays: _Arrays, depth: int) -> Any:
    """Rebuild a value of the annotated type. Each array is handed out once."""
    check(depth < MAX_DEPTH, "its steps are nested too deeply")

    def inner(item: Any, kind: Any) -> Any:
        return _decode(item, kind, arrays, depth + 1)

    wanted = _unalias(wanted)
    origin, arguments = typing.get_origin(wanted) or wanted, typing.get_args(wanted)
    if origin is Any:
        return value
    if origin is typing.Literal:
        check(value in arguments, f"{value!r} is none of {arguments}")
        return value
    if origin is typing.Union:
        fitting = [kind for kind in arguments if _fits(value, kind)]
        return inner(value, (fitting or arguments)[0])
    check(_fits(value, wanted), f"found {type(value).__name__} in place of {origin.__name__}")
    if _is_array(origin):
        array = arrays.pop(value["array"])
        dtype = typing.get_args(arguments[-1]) or arguments[-1:] if arguments else ()
        check(not dtype or dtype[0] is Any or np.issubdtype(array.dtype, dtype[0]), "wrong dtype")
        return array
    if issubclass(origin, Step):
        kind = _step_class(value["kind"])
        check(issubclass(kind, origin), f"found {kind.__name__} in place of {origin.__name__}")
        types = typing.get_type_hints(kind)
        return kind(**{name: inner(item, types[name]) for name, item in value["fields"].items()})
    if origin is dict:
        return {key: inner(item, arguments[1]) for key, item in value.items()}
    if origin is tuple and ... not in arguments:
        return tuple(inner(*pair) for pair in zip(value, arguments, strict=True))
    if origin in (list, tuple):
        return origin(inner(item, arguments[0]) for item in value)
    if origin is float:
        check(math.isfinite(value), "a number is not finite")
        return float(value)
    check(origin is not int or abs(value) < 1 << 63, "an integer is too large")
    return value


def _unalias(kind: Any) -> Any:
    """What the name of a `type` statement stands for."""
    return _unalias(kind.__value__) if isinstance(kind, typing.TypeAliasType) else kind


def _is_array(origin: Any) -> bool:
    # Later NumPy releases make NDArray an alias of its own.
    return origin is np.ndarray or origin is NDArray


def _fits(value: Any, wanted: Any) -> bool:
    """Whether JSON gave the kind of value that stands for the type."""
    wanted = _unalias(wanted)
    origin = typing.get_origin(wanted) or wanted
    if origin is typing.Literal:
        return value in typing.get_args(wanted)
    if _is_array(origin):
        return isinstance(value, dict) and "array" in value
    if origin in (list, tuple):
        return isinstance(value, list)
    if origin is float:
        return type(value) in (int, float)
    if origin in (bool, int, str, dict, NoneType):
        return type(value) is origin
    return isinstance(value, dict) and "kind" in value


def _step_class(kind: str) -> type[Step]:
    module, _, name = kind.partition(".")
    found = None
    if module in STEP_MODULES:
        found = getattr(import_module(f"{__package__}.{module}"), name, None)
    if not (isinstance(found, type) and issubclass(found, Step)):
        raise ValueError(f"this mirsift has no step {kind!r}; a newer one may")
    check(dataclasses.is_dataclass(found), f"{kind!r} is not a step")
    return found
