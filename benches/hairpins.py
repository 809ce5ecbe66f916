"""Hairpin features and the default classifier"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import mirsift
from folding import PEER_FOLD, PEER_STEP, hairpins, peer_time, sample
from harness import RELEASE, Row, command, seconds, vienna
from mirsift.features import MILDR_EM, HairpinFeatures, shuffle

SHUFFLES = 100

# The peer is handed its shuffles and skips the closing arithmetic, which both favour it.
PEER_THREE = f"""
for index, s in enumerate(sequences):
    model = RNA.md()
    model.backtrack = model.compute_bpp = 0
    compound = RNA.fold_compound(s, model)
    compound.mfe()
    if index % {SHUFFLES + 1} == 0:
        compound.pf()
"""
PEER_ALL = f"""
from math import log2
for index, s in enumerate(sequences):
    compound = RNA.fold_compound(s)
    structure = compound.mfe()[0]
    compound.pf()
    compound.mean_bp_distance()
    entropy = -sum((p := pair.p) * log2(p) for pair in compound.plist_from_probs(1e-6))
    tree = RNA.make_tree(RNA.expand_Full(structure))
    if index % {SHUFFLES + 1} == 0:
        fixed = []
    for other in fixed:
        RNA.tree_edit_distance(other, tree)
    fixed = [*fixed, tree][:2]
"""


def _features(work: str, names: tuple[str, ...] | None, code: str) -> Row:
    """Both sides take the same hairpins; mirsift takes them many times over."""
    few, copies = sample(hairpins(), 2000), 20
    members = [s for native in few for s in (native, *shuffle([native], SHUFFLES)[0])]
    peer, elapsed = vienna(code, members)
    ours = seconds(partial(HairpinFeatures(names, SHUFFLES).transform, few * copies))
    size = f"{len(few) * copies} hairpins, {SHUFFLES} shuffles each"
    return Row(work, size, ours, peer, elapsed * copies)


def rows() -> Iterator[Row]:
    yield _features("dG, zG and NEFE", MILDR_EM, PEER_THREE)
    yield _features("All 48 features", None, PEER_ALL)

    sequences, model = hairpins(), mirsift.load_model("hairpin")
    release, elapsed = peer_time(PEER_FOLD, sequences, PEER_STEP)
    peer = f"one MFE fold each, {release}"
    ours = seconds(lambda: model.predict_proba(sequences, n_jobs=1))
    yield Row("`hairpin` model", f"{len(sequences):,} hairpins", ours, peer, elapsed)
    with tempfile.TemporaryDirectory() as folder:
        path, copies = Path(folder, "hairpins.fa"), 5
        path.write_text("".join(f">h{k}\n{s}\n" for k, s in enumerate(sequences * copies)))
        size = f"{len(sequences) * copies:,} hairpins"
        for options in ([], ["--explain"]):
            ours, _ = command("classify", path, "--threads", 1, *options)
            work = f"`{' '.join(['mirsift classify', *options])}`"
            yield Row(work, size, ours, peer, elapsed * copies)
            if not options:
                theirs, _ = command("classify", path, "--threads", 1, released=True)
                yield Row(work, size, ours, RELEASE, theirs)
