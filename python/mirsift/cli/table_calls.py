"""`mirsift classify` with a model that was trained on the user's own table."""

from collections.abc import Sequence

from mirsift._fit.feature_tables import FeatureTable
from mirsift._io.table_writer import write_table
from mirsift.cli import say
from mirsift.cli.common import open_output
from mirsift.models import Model


def write_table_calls(model: Model, path: str, inputs: Sequence[str], output: str | None) -> None:
    """Write `id`, `score`, `is_mirna` and `note` for tables that have the model's columns."""
    with open_output(output, [*inputs, path]) as out:
        rows = []
        for name in inputs:
            table = FeatureTable.read(name)
            notes = table.notes()
            X = table.without(notes).numbers([str(title) for title in model.metadata["features"]])
            scores = iter(model.predict_proba(X)[:, 1].tolist())
            for index, id in enumerate(table.ids()):
                score = None if index in notes else next(scores)
                call = None if score is None else score >= model.threshold
                rows.append({"id": id, "score": score, "is_mirna": call, "note": notes.get(index)})
        write_table(out, rows)
    noted = sum(bool(row["note"]) for row in rows)
    say(f"{len(rows)} rows, {noted} not scored; model {model.name}, version {model.version}")
