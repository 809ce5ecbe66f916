"""The encoders' parameters, columns and kernels, without scikit-learn and its import time.

`mirsift.encoders` turns each class here into the transformer of the same name.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from itertools import product
from typing import Any, ClassVar, dataclass_transform

import numpy as np
from numpy.typing import NDArray

from mirsift import _indices
from mirsift._core.encoders import Kernel
from mirsift._core.sequence import Batch

MAX_COLUMNS = 1 << 24
#: The most values in one dense result: 16 GiB.
MAX_VALUES = 1 << 31

STATUSES = ["A", "A-U", "C", "C-G", "G", "G-C", "G-U", "U", "U-A", "U-G"]
#: Parameters that change how values are computed or held, and never the values.
_NOT_IN_RECIPE = ("n_jobs", "sparse_output")
_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_KINDS: dict[Any, tuple[Any, str]] = {
    int: (int | np.integer, "a whole number"),
    float: (int | float | np.integer | np.floating, "a number"),
    bool: (bool | np.bool_, "true or false"),
}


@dataclass_transform(eq_default=False)
def _parameters(cls: Any) -> Any:
    """A constructor that only stores its arguments, as scikit-learn asks."""
    return dataclass(eq=False, repr=False)(cls)


@_parameters
class Encoding:
    """One way of turning a sequence into a row of numbers."""

    _: KW_ONLY
    n_jobs: int | None = None

    _advice: ClassVar[str] = "use smaller parameters"

    def _kernel(self) -> Kernel:
        raise NotImplementedError

    def _names(self) -> list[str]:
        raise NotImplementedError

    def kernel(self) -> Kernel:
        """Check the parameters, and build the kernel."""
        for field in fields(self):
            if field.type in _KINDS:
                value, (kinds, expected) = getattr(self, field.name), _KINDS[field.type]
                if not isinstance(value, kinds):
                    raise TypeError(f"{field.name} must be {expected}, not {value!r}")
                if abs(value) >= 1 << 62:
                    raise ValueError(f"{field.name} is far too large: {value}")
        return self._kernel()

    def dense_kernel(self, rows: int = 0) -> Kernel:
        """The kernel, if a dense result with so many rows is within the limits."""
        kernel = self.kernel()
        columns = kernel.columns
        if columns > MAX_COLUMNS:
            raise ValueError(
                f"{columns:,} columns are too many to name or to hold densely "
                f"(the limit is {MAX_COLUMNS:,}); {self._advice}"
            )
        if rows * columns > MAX_VALUES:
            raise ValueError(
                f"{rows:,} rows of {columns:,} columns would take {rows * columns >> 27:,} GiB "
                f"(the limit is {MAX_VALUES >> 27}); encode fewer at a time, or {self._advice}"
            )
        return kernel

    def names(self) -> list[str]:
        """The names of the columns."""
        self.dense_kernel()
        return self._names()

    def notes(self, batch: Batch) -> dict[int, str]:
        """The reason, by index, for each sequence that cannot be encoded."""
        return dict(self.dense_kernel().notes(batch))

    def compute(
        self, batch: Batch, threads: int, structures: Sequence[str] | None = None
    ) -> tuple[NDArray[np.float64], dict[int, str]]:
        """A row for each sequence, and a note for each row that had to be NaN."""
        kernel = self.dense_kernel(len(batch))
        values = np.empty((len(batch), kernel.columns))
        return values, dict(kernel.fill(batch, structures, values, threads))

    def recipe(self) -> dict[str, Any]:
        """The parameters that decide the values, as JSON can hold them."""
        given = {f.name: getattr(self, f.name) for f in fields(self)}
        return {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in given.items()
            if name not in _NOT_IN_RECIPE
        }


def _words(letters: Sequence[str], length: int, joint: str = "") -> list[str]:
    return [joint.join(word) for word in product(letters, repeat=length)]


def _thetas(lam: int) -> list[str]:
    return [f"theta{lag}" for lag in range(1, lam + 1)]


@_parameters
class Counter(Encoding):
    """An encoding with a column for each word of `k` bases."""

    k: int = 3
    _: KW_ONLY
    normalize: bool = False
    sparse_output: bool = False

    _advice: ClassVar[str] = "lower k, or in Python set sparse_output=True"

    def _names(self) -> list[str]:
        return _words("ACGU", self.k)


@_parameters
class Kmer(Counter):
    k: int = 2
    _: KW_ONLY
    normalize: bool = True

    def _kernel(self) -> Kernel:
        return Kernel.words(self.k, 0, self.normalize)


@_parameters
class Mismatch(Counter):
    m: int = 1

    def _kernel(self) -> Kernel:
        return Kernel.words(self.k, self.m, self.normalize)


@_parameters
class Subsequence(Counter):
    delta: float = 1.0

    _advice: ClassVar[str] = "lower k"

    def _kernel(self) -> Kernel:
        return Kernel.subsequence(self.k, self.delta, self.normalize)


@_parameters
class Indexed(Encoding):
    """An encoding on indices of dinucleotides."""

    _: KW_ONLY
    indices: str | Sequence[str] | None = None
    index_table: _indices.IndexTable | None = None
    standardize: bool = True

    _statistic: ClassVar[str]

    def _builtin(self) -> _indices.Table:
        return _indices.table_22()

    def _table(self) -> _indices.Table:
        return _indices.select(self._builtin(), self.index_table, self.indices)

    def _correlation(self, lag: int, weight: float = 0.0) -> Kernel:
        values = list(self._table().values())
        return Kernel.correlation(self._statistic, lag, weight, values, self.standardize)

    def _by_lag(self, lags: range) -> list[str]:
        return [f"{name}.lag{lag}" for lag, name in product(lags, self._table())]

    def recipe(self) -> dict[str, Any]:
        """The table goes in as values, so that a saved model needs no other file."""
        table = {name: list(values) for name, values in self._table().items()}
        return super().recipe() | {"indices": None, "index_table": table}


@_parameters
class _Covariance(Indexed):
    lag: int = 2

    def _kernel(self) -> Kernel:
        return self._correlation(self.lag)

    def _names(self) -> list[str]:
        lags, table = range(1, self.lag + 1), self._table()
        auto = self._by_lag(lags)
        cross = [f"{u}>{v}.lag{lag}" for lag, u, v in product(lags, table, table) if u != v]
        return {"dac": auto, "dcc": cross, "dacc": auto + cross}[self._statistic]


class DAC(_Covariance):
    _statistic = "dac"


class DCC(_Covariance):
    _statistic = "dcc"


class DACC(_Covariance):
    _statistic = "dacc"


@_parameters
class _Autocorrelation(Indexed):
    lag: int = 1

    def _builtin(self) -> _indices.Table:
        return _indices.table_11()

    def _kernel(self) -> Kernel:
        return self._correlation(self.lag)

    def _names(self) -> list[str]:
        return self._by_lag(range(self.lag, self.lag + 1))


class MAC(_Autocorrelation):
    _statistic = "mac"


class GAC(_Autocorrelation):
    _statistic = "gac"


class NMBAC(_Autocorrelation):
    _statistic = "nmbac"


@_parameters
class _PseDNC(Indexed):
    lam: int = 2
    w: float = 0.1

    def _kernel(self) -> Kernel:
        return self._correlation(self.lam, self.w)


class PCPseDNC(_PseDNC):
    _statistic = "pcpsednc"

    def _names(self) -> list[str]:
        return _indices.DINUCLEOTIDES + _thetas(self.lam)


class SCPseDNC(_PseDNC):
    _statistic = "scpsednc"

    def _names(self) -> list[str]:
        return _indices.DINUCLEOTIDES + self._by_lag(range(1, self.lam + 1))


@_parameters
class Triplet(Encoding):
    _: KW_ONLY
    normalize: bool = True

    def _kernel(self) -> Kernel:
        return Kernel.triplet(self.normalize)

    def _names(self) -> list[str]:
        return [base + symbols for base, symbols in product("AGCU", _words(".(", 3))]


@_parameters
class PseSSC(Encoding):
    n: int = 2
    lam: int = 2
    w: float = 0.1

    def _kernel(self) -> Kernel:
        return Kernel.status_words(self.n, self.lam, self.w)

    def _names(self) -> list[str]:
        return _words(STATUSES, self.n, ",") + _thetas(self.lam)


@_parameters
class PseDPC(Encoding):
    d: int = 5
    lam: int = 5
    w: float = 0.1
    _: KW_ONLY
    normalize: bool = False

    def _kernel(self) -> Kernel:
        return Kernel.distance_pairs(self.d, self.lam, self.w, self.normalize)

    def _names(self) -> list[str]:
        pairs = product(range(1, self.d + 1), _words(STATUSES, 2, ","))
        return STATUSES + [f"{pair}|{distance}" for distance, pair in pairs] + _thetas(self.lam)


ENCODERS: dict[str, type[Encoding]] = {
    cls.__name__.lower(): cls
    for family in (
        (Kmer, Mismatch, Subsequence),
        (DAC, DCC, DACC, MAC, GAC, NMBAC, PCPseDNC, SCPseDNC),
        (Triplet, PseSSC, PseDPC),
    )
    for cls in family
}


def from_options(name: str, options: Mapping[str, str]) -> Encoding:
    """The encoding called `name`, with its parameters given as text."""
    cls = ENCODERS[name]
    kinds = {f.name: f.type for f in fields(cls) if f.name not in _NOT_IN_RECIPE}
    parameters: dict[str, Any] = {}
    for key, text in options.items():
        if key not in kinds:
            raise ValueError(f"{name} has no option {key!r}; it has {', '.join(kinds)}")
        kind: Any = kinds[key]
        try:
            if kind is bool:
                parameters[key] = _SWITCHES[text.lower()]
            else:
                parameters[key] = kind(text) if kind in _KINDS else text
        except KeyError, ValueError:
            raise ValueError(f"{key} must be {_KINDS[kind][1]}, not {text!r}") from None
    encoding = cls(**parameters)
    encoding.dense_kernel()
    # The recipe holds an index table's values, so its file is not read again for each batch.
    return cls(**encoding.recipe())
