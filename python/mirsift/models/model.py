"""A trained model, ready to predict."""

import errno
import os
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirsift._core.sequence import Batch
from mirsift._inputs import as_batch, thread_count
from mirsift._io.fasta import batch_records
from mirsift._io.files import StrPath, atomic_write
from mirsift.models.steps import Floats, Step, check, widest
from mirsift.models.storage import deserialise, serialise

JOBS = ("classify", "essential", "scan")
MAX_WIDTH = 1 << 20

_BUILTIN = Path(__file__).parent / "builtin"


@dataclass(frozen=True, eq=False)
class Model:
    """A binary classifier as a model file holds it.

    Attributes:
        step: the feature recipe and the fitted classifier.
        threshold: the lowest score that is called positive.
        name: what summaries and headers call the model.
        version: changes whenever its scores do.
        job: the command that it was trained for; `None` suits `classify` and `essential`.
        classes: the labels of the negative and of the positive class.
        columns: the names of the columns that it takes, if it was trained on a named table.
        metadata: its training data, cross-validated scores and anything else, as JSON.
    """

    step: Step = field(repr=False)
    threshold: float = 0.5
    name: str = "custom"
    version: str = "1"
    job: str | None = None
    classes: tuple[Any, Any] = (0, 1)
    columns: list[str] | None = field(default=None, repr=False)
    metadata: dict[str, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        check(self.step.n_outputs is None, "a model must end in a classifier")
        check(widest(self.step) <= MAX_WIDTH, f"a step gives more than {MAX_WIDTH:,} columns")
        check(0 <= self.threshold <= 1, f"the threshold {self.threshold} is not from 0 to 1")
        check(self.job in (None, *JOBS), f"the job must be one of {', '.join(JOBS)}")
        for text in (self.name, self.version):
            check(isinstance(text, str) and text.isprintable(), "name and version must be text")
        check(len(self.classes) == 2, "a model must have two classes")
        check(all(np.isscalar(label) for label in self.classes), "labels must be numbers or text")
        check(isinstance(self.columns, list | None), "the columns must be a list")
        check(isinstance(self.metadata, dict), "the metadata must be a dict")

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of the columns of `predict_proba`."""
        return np.array(self.classes)

    def __sklearn_tags__(self) -> Any:
        """Lets scikit-learn's scorers take the model for the fitted classifier that it is."""
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        binary = ClassifierTags(multi_class=False)
        return Tags("classifier", TargetTags(required=True), classifier_tags=binary)

    @cached_property
    def batch_records(self) -> int:
        """How many rows to score at once."""
        return batch_records(widest(self.step))

    def predict_proba(self, X: Any, n_jobs: int | None = -1) -> Floats:
        """Class probabilities, of shape (n, 2); NaN for a sequence that has a note."""
        scores = self._scores(self._validate(X), thread_count(n_jobs))
        return np.column_stack([1 - scores, scores])

    def predict(self, X: Any, n_jobs: int | None = -1) -> NDArray[Any]:
        """The label of each row. A sequence that has a note is a `ValueError`."""
        X = self._validate(X)
        if isinstance(X, Batch) and (notes := self.step.notes(X)):
            raise ValueError(
                f"sequence {min(notes)} cannot be scored: {notes[min(notes)]}; "
                "predict_proba gives NaN for such sequences, and notes lists them"
            )
        return self.classes_.take(self._scores(X, thread_count(n_jobs)) >= self.threshold)

    def notes(self, sequences: Any) -> dict[int, str]:
        """The reason, by index, for each sequence that cannot be scored."""
        return self.step.notes(as_batch(sequences))

    def assess(self, X: Batch | Floats, threads: int, explain: bool = False) -> dict[str, Any]:
        """The score, evidence and reasons for rows that are known to be fit for scoring."""
        with np.errstate(all="ignore"):
            found = self.step.assess(X, threads, explain)
        check(
            ((found["score"] >= 0) & (found["score"] <= 1)).all(),
            f"model '{self.name}' gave a score that is not a probability; its numbers overflow",
        )
        check("reasons" in found or not explain, f"model '{self.name}' cannot explain its calls")
        return found

    def save(self, path: StrPath) -> None:
        """Write the model file."""
        header = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "step"}
        data = serialise(self.step, header)
        with atomic_write(path) as file:
            file.write(data)

    def _validate(self, X: Any) -> Batch | Floats:
        width = self.step.n_inputs
        if width is None:
            return as_batch(X)
        if self.columns and list(getattr(X, "columns", self.columns)) != self.columns:
            names = ", ".join(map(str, self.columns))
            raise ValueError(f"model '{self.name}' takes these columns, in this order: {names}")
        wanted = f"model '{self.name}' takes a matrix of finite numbers with {width} columns"
        try:
            matrix = np.ascontiguousarray(X, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(wanted) from error
        check(matrix.shape[1:] == (width,) and np.isfinite(matrix).all(), wanted)
        return matrix

    def _scores(self, X: Batch | Floats, threads: int) -> Floats:
        scores = np.full(len(X), np.nan)
        rows = np.arange(len(X))
        if isinstance(X, Batch):
            rows = np.delete(rows, list(self.step.notes(X)))
        size = self.batch_records
        for start in range(0, len(rows), size):
            some = rows[start : start + size]
            part = X.take(some.tolist()) if isinstance(X, Batch) else X[some]
            scores[some] = self.assess(part, threads)["score"]
        return scores


def builtin_models() -> list[str]:
    """The names of the models that come with mirsift."""
    return sorted(path.stem for path in _BUILTIN.glob("*.safetensors"))


def load_model(name_or_path: StrPath | Model, *, job: str | None = None) -> Model:
    """Load a built-in model or a model file. No code in the file is run.

    A built-in name wins over a file of that name; write `./NAME` for the file. With `job`
    (`"classify"`, `"essential"` or `"scan"`), a model that cannot do it is refused.
    """
    model = name_or_path if isinstance(name_or_path, Model) else _read(name_or_path)
    if job is None:
        return model
    if model.job != job and (model.job is not None or job == "scan"):
        raise ValueError(
            f"model '{model.name}' is for `mirsift {model.job or 'classify'}`, "
            f"not for `mirsift {job}`"
        )
    if model.step.n_inputs is not None:
        raise ValueError(
            f"model '{model.name}' takes a table of {model.step.n_inputs} features, not sequences; "
            "use it from Python, with mirsift.load_model(...).predict_proba(table)"
        )
    return model


def _read(name_or_path: StrPath) -> Model:
    names = builtin_models()
    path = _BUILTIN / f"{name_or_path}.safetensors" if name_or_path in names else Path(name_or_path)
    if not path.is_file():
        reason = f"neither a model file nor a built-in model ({', '.join(names)})"
        raise FileNotFoundError(errno.ENOENT, reason, os.fspath(name_or_path))
    step, header = deserialise(path)
    try:
        del header["format"]
        header["classes"] = tuple(header["classes"])
        return Model(step, **header)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged or not a mirsift model: {error}") from error
