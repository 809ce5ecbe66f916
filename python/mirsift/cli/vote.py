"""`mirsift vote`."""

import sys
import warnings
from functools import partial
from pathlib import Path

import click

from mirsift._io.table_writer import write_table
from mirsift.cli import fitting, say
from mirsift.cli.common import progress, threads_option


@click.command("vote")
@fitting.class_options()
@fitting.model_option
@click.option(
    "--report",
    type=click.Path(file_okay=False, readable=False),
    metavar="FOLDER",
    help="Where the tables and plots go.  [default: NAME-report, beside the model]",
)
@click.option(
    "--members",
    metavar="paper|NAME,...",
    help="A fixed membership: paper, or names such as Kmer,Mismatch+forest,PseDPC+svm.",
)
@fitting.families_option
@fitting.folds_option
@fitting.seed_option
@threads_option
def command(
    positive: tuple[str, ...],
    negative: tuple[str, ...],
    output: str,
    report: str | None,
    members: str | None,
    families: str | None,
    folds: int,
    seed: int,
    threads: int,
) -> None:
    """Train a vote of encoders and classifiers on two classes of hairpins.

    Cross-validates 12 encoders with five classifiers, chooses the voters by elimination (Ru et al.
    2019), and saves them for `mirsift essential --model`. Standard output gets three estimates:
    the paper-style one, which is optimistic, the nested one, and that of length alone.
    """
    from mirsift._fit.labelled import length_warning, read_labelled
    from mirsift._fit.plots.voting import draw_all
    from mirsift._fit.vote import TABLES, study, unusable
    from mirsift.voting import EliminationVote

    if folds < 3:
        raise click.BadParameter("nesting needs at least 3", param_hint="--folds")
    report = report or str(Path(output).with_name(f"{Path(output).stem}-report"))
    fitting.check_outputs(output, report, TABLES, [*positive, *negative, *filter(None, [families])])
    labelled = read_labelled(positive, negative, unusable)
    groups, basis = labelled.grouping(families)
    say(fitting.describe_classes(labelled.y == 1, groups, basis))
    fixed = members if members in (None, "paper") else [m.strip() for m in members.split(",")]
    vote = EliminationVote(members=fixed, cv=folds, random_state=seed, n_jobs=threads)
    with progress("Cross-validating") as update:
        result = study(vote, labelled, groups, update)
    result.save(output)
    fitting.write_report(Path(report), result.tables(), partial(draw_all, result))
    say(f"saved {output}, a vote of {', '.join(vote.members_)}; its report is in {report}")
    if warning := length_warning(result.scores["length_only"]):
        warnings.warn(warning, stacklevel=1)
    write_table(sys.stdout.buffer, result.summary())
