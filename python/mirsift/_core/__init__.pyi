from . import (
    cascade,
    chunks,
    encoders,
    essential,
    families,
    features,
    fold,
    hairpin,
    ldr,
    output,
    reads,
    scan,
    sequence,
    trees,
)

__all__ = [
    "__version__",
    "cascade",
    "chunks",
    "encoders",
    "essential",
    "families",
    "features",
    "fold",
    "hairpin",
    "instruction_set",
    "instruction_sets",
    "ldr",
    "output",
    "reads",
    "scan",
    "sequence",
    "trees",
]

__version__: str

def instruction_set() -> str: ...
def instruction_sets() -> list[str]: ...
