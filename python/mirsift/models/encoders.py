"""An encoder as a step of a model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mirsift._core.sequence import Batch
from mirsift._encoding import ENCODERS, Encoding
from mirsift.models.steps import Floats, Step, check

#: Scoring holds a batch of encoded rows at once.
MAX_COLUMNS = 1 << 16


@dataclass(frozen=True, eq=False)
class Encode(Step):
    """The encoder called `name`, with its parameters."""

    name: str
    parameters: dict[str, Any]

    def __post_init__(self) -> None:
        check(self.name in ENCODERS, f"no encoder is called {self.name!r}")
        table = self.parameters.get("index_table", {})
        check(isinstance(table, dict), "an index table must be stored as values")
        check(self.n_outputs <= MAX_COLUMNS, f"a stored encoder has at most {MAX_COLUMNS} columns")

    @cached_property
    def encoding(self) -> Encoding:
        return ENCODERS[self.name](**self.parameters)

    @property
    def n_outputs(self) -> int:
        return self.encoding.kernel().columns

    def apply(self, X: Batch, threads: int) -> Floats:
        return self.encoding.compute(X, threads)[0]

    def notes(self, batch: Batch) -> dict[int, str]:
        return batch.notes(max_ambiguous=0.1) | self.encoding.notes(batch)
