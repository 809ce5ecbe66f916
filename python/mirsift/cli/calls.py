"""The table of scores and calls that `classify` and `essential` write."""

from collections.abc import Sequence
from typing import Any

from mirsift._core.sequence import Batch
from mirsift._io.table_writer import TableWriter, delimiter_for
from mirsift.cli import say
from mirsift.cli.common import open_output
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
) -> None:
    """Write `id`, `score`, the call, `note`, the model's evidence and perhaps `reasons`."""
    model = load_model(name_or_path)
    summary = f"model {model.name}, version {model.version}, threshold {model.threshold:.4g}"
    columns = model.columns or model.metadata.get("features")
    if model.step.n_inputs is not None and columns and model.job in (None, job):
        if explain:
            raise ValueError(f"model '{model.name}' cannot explain its calls")
        with open_output(output, [*inputs, name_or_path]) as out:
            writer, count, noted = None, 0, 0
            for path in inputs:
                ids, scores, calls, notes = _score_table(model, columns, path, threads)
                header = ["id", "score", _CALL_COLUMNS[job], "note"]
                writer = writer or TableWriter(out, header, delimiter_for(output))
                writer.write_columns([ids, scores, calls, notes])
                count, noted = count + len(ids), noted + len(ids) - notes.count("")
        say(f"{count} rows, {noted} not scored; {summary}")
        return
    model = load_model(model, job=job)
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
    table.run(inputs, output, threads, summary=summary, also_read=[name_or_path])


def _score_table(model: Model, columns: Sequence[str], path: str, threads: int) -> list[list[Any]]:
    """The ids, scores, calls and notes of a table that has the model's columns."""
    from mirsift._fit.feature_table import row_ids, row_notes
    from mirsift._io.table_reader import read_table

    table = read_table(path)
    features, rows = [table.find(str(title)) for title in columns], range(len(table.rows))
    notes = row_notes(table, features)
    X = table.take([row for row in rows if row not in notes]).numbers(features)
    found = iter(model.predict_proba(X, threads)[:, 1].tolist())
    scores = [None if row in notes else next(found) for row in rows]
    calls = [None if score is None else score >= model.threshold for score in scores]
    return [row_ids(table), scores, calls, [notes.get(row, "") for row in rows]]
