"""The microPred features, straight from their definitions."""

from functools import cache
from itertools import product

import numpy as np

RT = 310.15 * 0.00198717


def pair_table(structure):
    table, opened = {}, []
    for position, symbol in enumerate(structure):
        if symbol == "(":
            opened.append(position)
        elif symbol == ")":
            table[position] = opened.pop()
            table[table[position]] = position
    return table


def topology(structure):
    """The number of stems and dF."""
    table = pair_table(structure)
    for k in range(1, len(structure) - 1):
        left, right = table.get(k - 1), table.get(k + 1)
        if k in table and left is None and right is None and table[k] != 0:
            del table[table.pop(k)]
        elif k not in table and left and right and right > k + 1 and left - right == 2:
            table[k], table[left - 1] = left - 1, k
    loop_of, edges = {}, []
    for i, j in sorted((i, j) for i, j in table.items() if i < j):
        a, b = outer = max((p for p in loop_of if p[0] < i and p[1] > j), default=(None, None))
        if a is not None and (i - a - 1) + (b - j - 1) <= 1:
            loop_of[i, j] = loop_of[outer]
        else:
            loop_of[i, j] = len(edges) + 1
            edges.append((loop_of.get(outer, 0), loop_of[i, j]))
    if not edges:
        return 0, 0.0
    adjacency = np.zeros((len(edges) + 1,) * 2)
    for u, v in edges:
        adjacency[u, v] = adjacency[v, u] = 1
    return len(edges), np.linalg.eigvalsh(np.diag(adjacency.sum(axis=0)) - adjacency)[1]


def tree_distance(first, second):
    """Edit distance, by recursion on the last tree of each dot-bracket forest."""

    @cache
    def split(forest):
        """The forest before the last root, that root's children, and its cost."""
        if forest[-1] == ".":
            return forest[:-1], "", 1
        start = pair_table(forest)[len(forest) - 1]
        return forest[:start], forest[start + 1 : -1], 2

    @cache
    def distance(a, b):
        if not a or not b:
            return len(a) + len(b)
        (a_rest, a_inside, a_cost), (b_rest, b_inside, b_cost) = split(a), split(b)
        return min(
            distance(a_rest + a_inside, b) + a_cost,
            distance(a, b_rest + b_inside) + b_cost,
            distance(a_rest, b_rest) + distance(a_inside, b_inside) + abs(a_cost - b_cost),
        )

    return distance(first, second)


def ratio(numerator, denominator):
    return numerator / denominator if denominator else 0.0


def columns(sequence, structure, mfe, efe, entropy, diversity, enthalpy):
    """The 43 features that need no shuffles. `diversity` is the sum of p (1 - p)."""
    length = len(sequence)
    kinds = [{sequence[i], sequence[j]} for i, j in pair_table(structure).items() if i < j]
    stems, connectivity = topology(structure)
    gc = ratio(100 * (sequence.count("G") + sequence.count("C")), length)
    dg = ratio(mfe, length)
    ds = 1000 * (enthalpy - mfe) / 310.15
    tm = 1000 * enthalpy / ds - 273.15 if ds else 0.0
    steps = [sequence[k : k + 2] for k in range(length - 1)]
    values = {
        "%G+C": gc,
        "MFEI1": ratio(dg, gc),
        "MFEI2": ratio(dg, stems),
        "MFEI3": dg / (stems + 1),
        "MFEI4": ratio(mfe, len(kinds)),
        "dG": dg,
        "dP": ratio(len(kinds), length),
        "dQ": ratio(entropy, length),
        "dD": ratio(diversity, length),
        "dF": connectivity,
        "NEFE": ratio(efe, length),
        "Freq": np.exp((efe - mfe) / RT),
        "Diversity": diversity,
        "Diff": ratio(mfe - efe, length),
        "Avg_BP_Stem": ratio(len(kinds), stems),
    }
    for a, b in product("ACGU", repeat=2):
        values[f"%{a}{b}"] = ratio(100 * steps.count(a + b), len(steps))
    for name, value in {"dH": enthalpy, "dS": ds, "Tm": tm}.items():
        values[name], values[f"{name}/L"] = value, ratio(value, length)
    for a, b in ["AU", "GC", "GU"]:
        count = kinds.count({a, b})
        values[f"|{a}-{b}|/L"] = ratio(count, length)
        values[f"%({a}-{b})/n_stems"] = ratio(ratio(100 * count, len(kinds)), stems)
    return values


def z_score(value, sample):
    if len(sample) < 2 or np.allclose(sample, sample[0], rtol=1e-6, atol=0):
        return 0.0
    return (value - np.mean(sample)) / np.std(sample, ddof=1)


def z_scores(structures, energies, entropies, diversities, distance=tree_distance):
    """Each argument lists the native sequence and then its shuffles."""
    series = {
        "zG": energies,
        "zP": [structure.count("(") for structure in structures],
        "zQ": entropies,
        "zD": diversities,
        "zdF": [topology(structure)[1] for structure in structures],
    }
    native, reference, *others = structures
    from_native = np.mean([distance(native, other) for other in structures[1:]])
    scores = {name: z_score(values[0], values[1:]) for name, values in series.items()}
    return scores | {"zF": z_score(from_native, [distance(reference, other) for other in others])}


def all_shuffles(sequence):
    """Every sequence with the same first base and dinucleotide counts."""

    def extend(prefix, steps):
        if not steps:
            yield prefix
        for step in {step for step in steps if step[0] == prefix[-1]}:
            rest = list(steps)
            rest.remove(step)
            yield from extend(prefix + step[1], rest)

    return set(extend(sequence[:1], [sequence[k : k + 2] for k in range(len(sequence) - 1)]))
