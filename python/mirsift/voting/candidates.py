"""The models of the grid: each encoder with each classifier."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags

from mirsift import encoders as e
from mirsift.voting.forest import RandomForest

#: The paper's best vote. It does not name Kmer's classifier, so the best one is kept.
PAPER_MEMBERS = ("Mismatch+forest", "PseDPC+svm", "Subsequence+logistic", "Kmer", "Triplet+forest")


def paper_encoders(choose_k: bool = True) -> dict[str, list[e.Encoder]]:
    """The paper's 12 encoders. Its three counters come with k of 2, 3 and 4, or with its own k."""

    def sizes(chosen: int) -> tuple[int, ...]:
        return (2, 3, 4) if choose_k else (chosen,)

    others = (e.DACC, e.MAC, e.GAC, e.NMBAC, e.PCPseDNC, e.SCPseDNC, e.Triplet, e.PseSSC, e.PseDPC)
    return {
        "Kmer": [e.Kmer(k) for k in sizes(4)],
        "Mismatch": [e.Mismatch(k, 1) for k in sizes(2)],
        "Subsequence": [e.Subsequence(k, 0.9) for k in sizes(2)],
        **{cls.__name__: [cls()] for cls in others},
    }


def default_classifiers(random_state: Any = 0) -> dict[str, Any]:
    """The five classifiers of the grid. Each gives the two classes equal weight."""
    logistic = LogisticRegression(class_weight="balanced", max_iter=1000)
    return {
        "forest": RandomForest(random_state=random_state),
        "svm": make_pipeline(StandardScaler(), SVC(class_weight="balanced")),
        "logistic": make_pipeline(StandardScaler(), logistic),
        "bayes": GaussianNB(priors=[0.5, 0.5]),
        "tree": DecisionTreeClassifier(class_weight="balanced", random_state=random_state),
    }


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model. Of the candidates that share a `seat`, only the best may vote."""

    seat: str
    name: str
    classifier_name: str
    classifier: Any
    encoder: Any = None

    @property
    def k(self) -> int | None:
        """The word length of a counter."""
        return getattr(self.encoder, "k", None)

    def with_encoder(self, classifier: Any) -> Any:
        """A model that takes the original input, from a `classifier` of the encoded one."""
        if self.encoder is None:
            return classifier
        return Pipeline([("encoder", clone(self.encoder)), ("classifier", classifier)])


def named(items: Any) -> dict[str, Any]:
    """A mapping, (name, estimator) pairs or bare estimators, as a dict."""
    items = list(items.items() if isinstance(items, Mapping) else items)
    if not items:
        raise ValueError(
            "the vote needs at least one classifier and, if any are given, one encoder"
        )
    if not all(isinstance(item, tuple) for item in items):
        items = make_pipeline(*items).steps
    if len(dict(items)) < len(items):
        raise ValueError(f"names must differ: {[name for name, _ in items]}")
    return dict(items)


def cross(classifiers: dict[str, Any], encoders: dict[str, Any] | None) -> list[Candidate]:
    """Every variant of every encoder with every classifier, or else the classifiers alone."""
    if encoders is None:
        return [Candidate(name, name, name, model) for name, model in classifiers.items()]
    candidates = []
    for seat, variants in encoders.items():
        for encoder in variants if isinstance(variants, list) else [variants]:
            if get_tags(encoder).requires_fit:
                raise ValueError(
                    f"the encoder {seat} learns from its data, so it cannot run once for all "
                    "folds; put it in a Pipeline among the estimators"
                )
            candidates += [
                Candidate(seat, f"{seat}+{name}", name, model, encoder)
                for name, model in classifiers.items()
            ]
    return candidates


def restrict(candidates: list[Candidate], members: Iterable[str]) -> list[Candidate]:
    """The candidates for a fixed membership, with a seat for each member."""
    kept = []
    for member in dict.fromkeys(members):
        found = [c for c in candidates if member in (c.name, c.seat)]
        if not found:
            seats = ", ".join(dict.fromkeys(c.seat for c in candidates))
            example = candidates[0].name
            raise ValueError(
                f"no member is called {member!r}; name one of {seats}, or as {example}"
            )
        kept += [
            Candidate(member, c.name, c.classifier_name, c.classifier, c.encoder) for c in found
        ]
    if not kept:
        raise ValueError("members is empty")
    return kept
