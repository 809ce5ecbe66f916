"""Expected values from other programs."""

import csv

import RNA


def golden(data, name):
    with (data / "golden" / name).open() as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def vienna_enthalpy(sequence, structure):
    if "(" not in structure:
        return 0.0
    compound = RNA.fold_compound(sequence, RNA.md(temperature=-273.15), RNA.OPTION_EVAL_ONLY)
    return round(compound.eval_structure(structure), 2)


def vienna_distance(first, second):
    trees = [RNA.make_tree(RNA.expand_Full(structure)) for structure in (first, second)]
    return RNA.tree_edit_distance(*trees)
