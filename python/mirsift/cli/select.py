"""`mirsift select`."""

from pathlib import Path
from typing import Any

import click

from mirsift._io.files import is_stream
from mirsift.cli import discriminant


@click.command("select")
@discriminant.options
@click.option(
    "--max-features",
    type=click.IntRange(1),
    default=12,
    show_default=True,
    metavar="N",
    help="The largest subset.",
)
@click.option(
    "--beam",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    metavar="N",
    help="Subsets of each size that are grown.",
)
@click.option("--all-sizes", is_flag=True, help="Go on even when a size brings no gain.")
@click.option(
    "--store",
    type=click.Path(dir_okay=False, readable=False),
    metavar="FILE",
    help="SQLite file from which a search resumes.  [default: NAME.search.sqlite, by the model]",
)
def command(max_features: int, beam: int, all_sizes: bool, store: str | None, **given: Any) -> None:
    """Search for the features that best separate two classes, and train on them.

    Scores all pairs of features by Gm, and grows the best by one feature a round until the gain
    stops. The search uses the first map, criterion and rule. The rest is as in `mirsift train`,
    and the search too is repeated inside each fold.
    """
    from mirsift.selection import BeamSelector

    model = Path(given["output"])
    if store is None and not is_stream(given["output"]):
        store = str(model.with_suffix(".search.sqlite"))
    if store and Path(store).resolve() == model.resolve():
        raise click.UsageError("the store and the model need different files")
    tol = None if all_sizes else 0
    selector = BeamSelector(beam_width=beam, max_features=max_features, tol=tol, store=store)
    discriminant.run(given, selector)
