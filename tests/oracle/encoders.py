"""The encoders, straight from their definitions. An N makes a word, or a value, missing."""

from itertools import combinations, product

import numpy as np

STATUSES = ["A", "A-U", "C", "C-G", "G", "G-C", "G-U", "U", "U-A", "U-G"]
ENERGY = dict(zip(STATUSES, [0, -2, 0, -3, 0, -3, -1, 0, -2, -1], strict=True))


def words(k, letters="ACGU"):
    return list(product(letters, repeat=k))


def runs(items, k):
    return [tuple(items[i : i + k]) for i in range(len(items) - k + 1)]


def mismatch(sequence, k, m):
    seen = [run for run in runs(sequence, k) if "N" not in run]
    distance = (np.array(words(k))[:, None] != np.array(seen).reshape(-1, k)).sum(axis=2)
    return (distance <= m).sum(axis=1).astype(float)


def kmer(sequence, k):
    counts = mismatch(sequence, k, 0)
    return counts / counts.sum()


def subsequence(sequence, k, delta):
    weights = dict.fromkeys(words(k), 0.0)
    for places in combinations(range(len(sequence)), k):
        word, span = tuple(sequence[i] for i in places), places[-1] - places[0] + 1
        if word in weights:
            weights[word] += 1.0 if span == k else delta**span
    return np.array(list(weights.values()))


def profile(sequence, table, standardize):
    """Index values along the sequence: (dinucleotides, indices)."""
    if standardize:
        table = (table - table.mean(axis=1, keepdims=True)) / table.std(axis=1, keepdims=True)
    columns = dict(zip(words(2), table.T, strict=True))
    return np.array([columns.get(run, np.full(len(table), np.nan)) for run in runs(sequence, 2)])


def mean(values):
    """The mean over the first axis of the entries that are not missing."""
    return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)


def covariances(x, lag):
    x = x - mean(x)
    return [mean(x[:-g, :, None] * x[g:, None, :]) for g in range(1, lag + 1)]


def dac(x, lag):
    return np.concatenate([np.diag(matrix) for matrix in covariances(x, lag)])


def dcc(x, lag):
    return np.concatenate([m[~np.eye(len(m), dtype=bool)] for m in covariances(x, lag)])


def dacc(x, lag):
    return np.concatenate([dac(x, lag), dcc(x, lag)])


def over_variance(above, x, lost_degrees):
    known = x[np.isfinite(x[:, 0])]
    variance = ((x - mean(x)) ** 2)[np.isfinite(x[:, 0])].sum(axis=0) / (len(known) - lost_degrees)
    return np.where((known == known[:1]).all(axis=0), 0 * above, above / variance)


def mac(x, lag):
    return over_variance(np.diag(covariances(x, lag)[-1]), x, 0)


def gac(x, lag):
    return over_variance(mean((x[:-lag] - x[lag:]) ** 2) / 2, x, 1)


def nmbac(x, lag):
    return mean(x[:-lag] * x[lag:])


def pseudo(composition, thetas, w):
    thetas = w * np.ravel(thetas)
    divisor = 1 + thetas.sum()
    return np.append(composition, thetas) / (divisor if divisor >= 1e-6 else 1 + abs(thetas).sum())


def pcpsednc(sequence, x, lam, w):
    thetas = [mean((x[:-g] - x[g:]) ** 2).mean() for g in range(1, lam + 1)]
    return pseudo(kmer(sequence, 2), thetas, w)


def scpsednc(sequence, x, lam, w):
    return pseudo(kmer(sequence, 2), [nmbac(x, g) for g in range(1, lam + 1)], w)


def triplet(sequence, structure):
    padded = "." + structure.replace(")", "(") + "."
    seen = list(zip(sequence, runs(padded, 3), strict=True))
    counts = np.array([seen.count(column) for column in product("AGCU", words(3, ".("))])
    return counts / counts.sum()


def statuses(sequence, structure):
    result, opened = list(sequence), []
    for j, symbol in enumerate(structure):
        if symbol == "(":
            opened.append(j)
        elif symbol == ")":
            i = opened.pop()
            result[i], result[j] = f"{sequence[i]}-{sequence[j]}", f"{sequence[j]}-{sequence[i]}"
    return result


def energy_thetas(status, lam):
    energy = np.array([ENERGY.get(one, np.nan) for one in status])
    return [mean((energy[:-g] - energy[g:]) ** 2) for g in range(1, lam + 1)]


def status_counts(seen, n):
    return np.array([seen.count(word) for word in words(n, STATUSES)], dtype=float)


def psessc(sequence, structure, n, lam, w):
    status = statuses(sequence, structure)
    counts = status_counts(runs(status, n), n)
    return pseudo(counts / counts.sum(), energy_thetas(status, lam), w)


def psedpc(sequence, structure, d, lam, w, normalize):
    status = statuses(sequence, structure)
    blocks = [status_counts(runs(status, 1), 1)]
    blocks += [
        status_counts(list(zip(status, status[g:], strict=False)), 2) for g in range(1, d + 1)
    ]
    # A block with nothing in it is undefined, as counts too.
    blocks = [block / block.sum() * (1 if normalize else block.sum()) for block in blocks]
    return pseudo(np.concatenate(blocks), energy_thetas(status, lam), w)
