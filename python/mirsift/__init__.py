"""Find microRNA precursors, classify hairpins and rank essential ones."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mirsift import encoders, features, groups, ldr, metrics, selection, voting
    from mirsift._core import __version__, instruction_set
    from mirsift._io.fasta import read_fasta
    from mirsift.annotation import Annotation, annotate
    from mirsift.folding import ensemble, fold, mfe
    from mirsift.models import load_model, save_model
    from mirsift.scanning import Hit, scan, write_hits

__all__ = [
    "Annotation",
    "Hit",
    "__version__",
    "annotate",
    "encoders",
    "ensemble",
    "features",
    "fold",
    "groups",
    "instruction_set",
    "ldr",
    "load_model",
    "metrics",
    "mfe",
    "read_fasta",
    "save_model",
    "scan",
    "selection",
    "voting",
    "write_hits",
]

# Names are imported on first use: scikit-learn alone takes longer to load than most commands run.
_HOMES = {
    "Annotation": "annotation",
    "Hit": "scanning",
    "__version__": "_core",
    "annotate": "annotation",
    "ensemble": "folding",
    "fold": "folding",
    "instruction_set": "_core",
    "load_model": "models",
    "mfe": "folding",
    "read_fasta": "_io.fasta",
    "save_model": "models",
    "scan": "scanning",
    "write_hits": "scanning",
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        globals()[name] = getattr(import_module(f"mirsift.{_HOMES[name]}"), name)
        return globals()[name]
    if name in __all__:
        return import_module(f"mirsift.{name}")
    raise AttributeError(f"module 'mirsift' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
