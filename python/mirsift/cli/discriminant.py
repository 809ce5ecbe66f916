"""What `mirsift train` and `mirsift select` share."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from mirsift._io.table_writer import write_table
from mirsift.cli import fitting, say
from mirsift.cli.common import progress, threads_option

if TYPE_CHECKING:
    from mirsift._fit.examples import Examples
    from mirsift.selection import BeamSelector

# Options that are fields of `Recipe`, which holds their defaults.
_CHOICES = ("mappings", "criteria", "rules", "gammas", "mapped", "components")
_TABLES = ("scores", "predictions", "classifiers", "subsets")


def _list_option(flag: str, name: str, kind: click.ParamType[Any], text: str) -> Callable[..., Any]:
    """An option that takes values separated by commas."""

    def split(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[Any]:
        parts = (part.strip() for value in given for part in value.split(","))
        return list(dict.fromkeys(kind.convert(part, option, context) for part in parts))

    return click.option(flag, name, multiple=True, callback=split, metavar="LIST", help=text)


def _choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


_OPTIONS = [
    fitting.class_options(required=False),
    click.option(
        "--table",
        type=fitting.INPUT,
        metavar="TABLE",
        help="In place of FASTA: your own CSV or TSV, with a row for each example.",
    ),
    click.option("--label", metavar="COLUMN", help="The table's classes.  [default: label]"),
    click.option("--positive-label", metavar="TEXT", help="The positive class.  [default: 1]"),
    _list_option(
        "--features",
        "features",
        click.STRING,
        "Such as dG,zG,NEFE.  [default: all 48, or a table's columns of numbers]",
    ),
    fitting.families_option,
    fitting.model_option,
    fitting.report_option,
    _list_option(
        "--map",
        "mappings",
        _choice("rbf", "polynomial", "none"),
        "Maps to try.  [default: rbf,polynomial,none]",
    ),
    _list_option("--criterion", "criteria", _choice("hda", "fda", "cda"), "[default: hda,fda,cda]"),
    _list_option("--rule", "rules", _choice("quadratic", "linear"), "[default: quadratic,linear]"),
    _list_option(
        "--gamma",
        "gammas",
        click.FloatRange(0, min_open=True),
        "For the RBF map.  [default: 0.25,0.5,1,2,4,8]",
    ),
    _list_option(
        "--mapped",
        "mapped",
        click.IntRange(1),
        "Widths of the RBF map.  [default: five, such as 10,15,20,25,30 for three features]",
    ),
    _list_option(
        "--components",
        "components",
        click.IntRange(1),
        "Dimensions of the projection, for HDA and CDA.  [default: 2,1,3]",
    ),
    click.option(
        "--shuffles",
        type=click.IntRange(2),
        default=100,
        show_default=True,
        metavar="N",
        help="Shuffles for each z-score.",
    ),
    fitting.folds_option,
    fitting.seed_option,
    threads_option,
]


def options(command: fitting.Command) -> fitting.Command:
    """Add the options that `run` takes."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def run(given: dict[str, Any], selector: BeamSelector | None = None) -> None:
    """Train, save the model, and write its scores and any report."""
    _check(given)
    from mirsift._fit.nested import train
    from mirsift._fit.plots.training import draw_all
    from mirsift._fit.tuning import Recipe

    examples = _read(given)
    if "columns" in examples.source:
        say(f"the table's columns are {examples.source['columns']}")
    classes = fitting.describe_classes(examples.y, examples.groups, examples.source["grouped_by"])
    say(f"{classes}; {len(examples.names)} feature{'s' * (len(examples.names) > 1)}")
    choices = {name: given[name] for name in _CHOICES if given[name]}
    recipe = Recipe(**choices, selector=selector, folds=given["folds"], seed=given["seed"])
    with progress("Cross-validating", 1) as update:
        result = train(examples, recipe, given["threads"], update)
    result.save(given["output"])
    say(f"saved {given['output']}: {result.describe()}")
    if given["report"]:
        fitting.write_report(given["report"], result.tables(), partial(draw_all, result))
    write_table(sys.stdout.buffer, result.score_rows())


def _check(given: dict[str, Any]) -> None:
    """Refuse now what would otherwise fail after the work."""
    classes = [given["positive"], given["negative"]]
    if any(classes) if given["table"] else not all(classes):
        raise click.UsageError("give either --positive and --negative, or --table")
    if not given["table"] and (given["label"] or given["positive_label"]):
        raise click.UsageError("--label and --positive-label need --table")
    inputs = [*classes[0], *classes[1], *filter(None, [given["table"], given["families"]])]
    fitting.check_outputs(given["output"], given["report"], _TABLES, inputs)


def _read(given: dict[str, Any]) -> Examples:
    from mirsift._fit.examples import from_fasta, from_table
    from mirsift.features import HairpinFeatures

    features, families = given["features"], given["families"]
    if given["table"]:
        return from_table(
            given["table"], features, families, given["label"], given["positive_label"]
        )
    extractor = HairpinFeatures(
        features or None,
        n_shuffles=given["shuffles"],
        random_state=given["seed"],
        n_jobs=given["threads"],
    )
    with progress("Computing features") as update:
        return from_fasta(given["positive"], given["negative"], extractor, families, update)
