"""Optional dependencies."""

from importlib import import_module
from types import ModuleType

_REQUIREMENTS = {"plot": "matplotlib", "dask": "dask[distributed]"}


class MissingExtraError(ImportError):
    """A feature needs a package that is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module of the extra `plot` or `dask`, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {module}, which is not installed; run "
            f'pip install "{_REQUIREMENTS[extra]}" (or, in a clone, pip install ".[{extra}]")'
        ) from error
