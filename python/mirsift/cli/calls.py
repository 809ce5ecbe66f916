"""The table of scores and calls that `classify` and `essential` write."""

from collections.abc import Sequence
from typing import Any

from mirsift._core.sequence import Batch
from mirsift.cli.record_table import RecordTable
from mirsift.models import Model, load_model

_CALL_COLUMNS = {"classify": "is_mirna", "essential": "is_essential"}


def write_calls(
    job: str,
    name_or_path: str,
    inputs: Sequence[str],
    output: str | None,
    threads: int,
    *,
    explain: bool = False,
    loaded: Model | None = None,
) -> None:
    """Write `id`, `score`, the call, `note`, the model's evidence and perhaps `reasons`."""
    model = load_model(loaded or name_or_path, job=job)
    extra = [*model.step.evidence, *(["reasons"] if explain else [])]

    def compute(batch: Batch) -> list[Any]:
        found = model.assess(batch, threads, explain)
        return [found["score"], found["score"] >= model.threshold, *(found[n] for n in extra)]

    table = RecordTable(
        ["score", _CALL_COLUMNS[job]],
        compute,
        model.notes,
        extra_columns=extra,
        max_records=model.batch_records,
    )
    summary = f"model {model.name}, version {model.version}, threshold {model.threshold:.4g}"
    table.run(inputs, output, threads, summary=summary, also_read=[name_or_path])
