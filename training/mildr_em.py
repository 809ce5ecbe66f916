"""Builds the `mildr-em` model: the paper's classifier and three features, on microPred's sequences.

python -m training.mildr_em
"""

from collections.abc import Sequence

from mirsift._fit.examples import Examples, from_fasta
from mirsift._fit.nested import train
from mirsift._fit.tuning import Recipe
from mirsift.features import MILDR_EM, HairpinFeatures
from training.sources import MICROPRED_FILES, ROOT, fasta_path

# One component: with two, sequences that hardly fold, of which the set has none, are often called.
RECIPE = Recipe(["rbf"], ["hda"], ["quadratic"], gammas=[1.5], mapped=[18], components=[1])


def micropred(features: Sequence[str]) -> Examples:
    """681 human precursors, all but the reserved, against 8,494 pseudo hairpins and 754 ncRNAs."""
    positive, *negative = map(fasta_path, MICROPRED_FILES)
    return from_fasta([positive], negative, HairpinFeatures(features, n_jobs=-1))


def main() -> None:
    examples = micropred(MILDR_EM)
    examples.source["credit"] = "Batuwita and Palade 2009; Xue et al. 2005; miRBase 12"
    result = train(examples, RECIPE)
    result.save(ROOT / "python/mirsift/models/builtin/mildr-em.safetensors", version="2")
    print(*result.score_rows(), sep="\n")


if __name__ == "__main__":
    main()
