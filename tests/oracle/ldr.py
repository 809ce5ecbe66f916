"""Maps, class scatter, the three criteria and the Bayes rules, as their formulas are printed."""

from itertools import combinations

import numpy as np


def polynomial_map(x):
    crossed = [x[:, [i]] * x[:, [j]] for i, j in combinations(range(x.shape[1]), 2)]
    return np.hstack([x, x**2, *crossed])


def rbf_map(x, weights, offsets):
    return np.sqrt(2 / len(offsets)) * np.cos(x @ weights + offsets)


def scatter(x, y):
    """The means and covariances of the positive rows and of the others."""
    classes = x[y], x[~y]
    means = np.array([rows.mean(axis=0) for rows in classes])
    return means, np.array([np.atleast_2d(np.cov(rows.T, bias=True)) for rows in classes])


def on_eigenvalues(function, matrix):
    values, vectors = np.linalg.eigh(matrix)
    return vectors * function(values) @ vectors.T


def inverse_root(matrix):
    return on_eigenvalues(lambda values: values**-0.5, matrix)


def chernoff(a, m, s1, s2, p1):
    p2 = 1 - p1
    w, w1, w2 = (a @ s @ a.T for s in (p1 * s1 + p2 * s2, s1, s2))
    spread = np.linalg.slogdet([w, w1, w2])[1] @ [1, -p1, -p2]
    return p1 * p2 * (a @ m) @ np.linalg.solve(w, a @ m) + spread


def chernoff_gradient(a, m, s1, s2, p1):
    p2 = 1 - p1
    within = p1 * s1 + p2 * s2
    v = np.linalg.solve(a @ within @ a.T, a @ m)
    t, t1, t2 = (np.linalg.solve(a @ s @ a.T, a @ s) for s in (within, s1, s2))
    return 2 * p1 * p2 * np.outer(v, m - within @ a.T @ v) + 2 * (t - p1 * t1 - p2 * t2)


def fda(m, s1, s2, p1, d=1):
    return np.linalg.solve(p1 * s1 + (1 - p1) * s2, m)[None]


def hda(m, s1, s2, p1, d=1):
    p2 = 1 - p1
    r = inverse_root(p1 * s1 + p2 * s2)
    logs = p1 * on_eigenvalues(np.log, r @ s1 @ r) + p2 * on_eigenvalues(np.log, r @ s2 @ r)
    vectors = np.linalg.eigh(np.outer(r @ m, r @ m) - logs / (p1 * p2))[1]
    return vectors[:, ::-1][:, :d].T @ r


def orthonormal(a):
    q, r = np.linalg.qr(a.T)
    return (q * np.sign(np.diag(r))).T


def ascend(a, *problem):
    a, step = orthonormal(a), 1.0
    value = chernoff(a, *problem)
    for _ in range(5000):
        gradient = chernoff_gradient(a, *problem)
        slope, step = (gradient**2).sum(), 2 * step
        if slope < 1e-16:
            break
        while (reached := chernoff(a + step * gradient, *problem)) < value + 1e-4 * step * slope:
            step /= 2
            if step < 1e-14:
                return a
        a, gain, value = orthonormal(a + step * gradient), reached - value, reached
        if gain < 1e-10 * max(1, abs(value)):
            break
    return a


def cda(m, s1, s2, p1, d=1):
    r = inverse_root(p1 * s1 + (1 - p1) * s2)
    problem = r @ m, r @ s1 @ r, r @ s2 @ r, p1
    first = hda(*problem, d)
    starts = first, np.vstack([r @ m, first[:-1]])
    ends = [ascend(a, *problem) for a in starts if np.linalg.matrix_rank(a) == d]
    return max(ends, key=lambda a: chernoff(a, *problem)) @ r


def log_density(points, mean, covariance):
    whitened = (points - mean) @ inverse_root(covariance)
    return -0.5 * (np.linalg.slogdet(covariance)[1] + (whitened**2).sum(axis=1))


def gm_threshold(y, scores):
    """The lowest of the midpoints between scores that give the best Gm."""
    values = np.unique(scores)
    if len(values) == 1:
        return values[0]
    cuts = (values[1:] + values[:-1]) / 2
    found = y.sum() - np.searchsorted(np.sort(scores[y]), cuts)
    rejected = np.searchsorted(np.sort(scores[~y]), cuts)
    return cuts[np.argmax(found * rejected)]


def fit(x, y, criterion, rule, d=1, ridge=0.0):
    """A function from rows to their log-likelihood ratio less the threshold of best Gm."""
    means, covariances = scatter(x, y)
    p1, m = y.mean(), means[0] - means[1]
    total = np.diag(p1 * covariances[0] + (1 - p1) * covariances[1]) + p1 * (1 - p1) * m**2
    s1, s2 = covariances + ridge * np.diag(total)
    a = {"fda": fda, "hda": hda, "cda": cda}[criterion](m, s1, s2, p1, d)
    if rule == "linear":
        s1 = s2 = p1 * s1 + (1 - p1) * s2

    def ratio(rows):
        points = rows @ a.T
        positive = log_density(points, a @ means[0], a @ s1 @ a.T)
        return positive - log_density(points, a @ means[1], a @ s2 @ a.T)

    threshold = gm_threshold(y, ratio(x))
    return lambda rows: ratio(rows) - threshold
