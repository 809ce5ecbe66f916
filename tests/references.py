"""Expected values from other programs."""

import json
import os
from pathlib import Path

import RNA

_STORED = json.loads((Path(__file__).parent / "stored" / "golden.json").read_text())


def golden(name):
    """The rows of a table in stored/golden.json, and then those that MIRSIFT_DATA adds."""
    lines = [_STORED[name]["columns"], *_STORED[name]["rows"]]
    if folder := os.environ.get("MIRSIFT_DATA"):
        lines += Path(folder, "golden", f"{name}.tsv").read_text().splitlines()
    header, *rows = dict.fromkeys(tuple(line.split()) for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def vienna_enthalpy(sequence, structure):
    if "(" not in structure:
        return 0.0
    compound = RNA.fold_compound(sequence, RNA.md(temperature=-273.15), RNA.OPTION_EVAL_ONLY)
    return round(compound.eval_structure(structure), 2)


def vienna_distance(first, second):
    trees = [RNA.make_tree(RNA.expand_Full(structure)) for structure in (first, second)]
    return RNA.tree_edit_distance(*trees)
