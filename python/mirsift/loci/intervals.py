"""Features to exclude or to label loci with: BED, GFF3, GTF or RepeatMasker's `.out`."""

import warnings
from collections.abc import Collection, Mapping
from typing import NamedTuple

from mirsift._core.chunks import Intervals
from mirsift._io.files import StrPath


class Feature(NamedTuple):
    """`kind` is GFF3's type or a repeat's class; BED has none. `name` may be empty too."""

    kind: str
    name: str

    def __str__(self) -> str:
        return ":".join(filter(None, self))


class Annotation:
    """The features of one file, on either strand. Those that describe a whole sequence are not."""

    def __init__(self, path: StrPath, *, labelled: bool = False) -> None:
        self.path = path
        self.intervals = Intervals(path, labelled)

    def touching(self, seqid: str, span: tuple[int, int]) -> list[Feature]:
        """The features that share a base with `span`, by start, with each label once."""
        return [Feature(*label) for label in self.intervals.touching(seqid, span)]

    def check(self, lengths: Mapping[str, int]) -> None:
        """Refuse, or warn of, a file that does not fit the sequences of these lengths."""
        if not (names := self.intervals.names()):
            warnings.warn(f"{self.path} holds no features", stacklevel=2)
        past = sum(self.intervals.past(name, lengths[name]) for name in names if name in lengths)
        check_names(self.path, names, lengths, past)


def check_names(
    path: StrPath, names: Collection[str], lengths: Mapping[str, int], past: int = 0
) -> None:
    """Compare a file's distinct sequence names with the genome's.

    It is an error if one differs only by case or `chr`, or if none matches. Other unmatched names
    get a warning, as do `past` intervals that run beyond an end.
    """
    unmatched = [name for name in names if name not in lengths]
    faults = [f"{past:,} of its intervals run past the end of their sequence"] * (past > 0)
    if unmatched:
        advice = "name the sequences alike in both"
        if near := near_miss(unmatched, lengths):
            raise ValueError(f"{path} has '{near[0]}' where the input has '{near[1]}'; {advice}")
        if lengths and len(unmatched) == len(names):
            raise ValueError(
                f"{path} names none of the sequences: it has '{unmatched[0]}', and the input "
                f"'{next(iter(lengths))}'; {advice}"
            )
        examples = ", ".join(f"'{name}'" for name in unmatched[:3])
        faults.insert(
            0, f"{len(unmatched):,} of its {len(names):,} names match no sequence ({examples})"
        )
    if faults:
        warnings.warn(f"{path}: {'; '.join(faults)}", stacklevel=2)


def near_miss(names: Collection[str], known: Collection[str]) -> tuple[str, str] | None:
    """One of `names`, and one of `known` that differs from it only by case or `chr`."""

    def bare(name: str) -> str:
        return name.lower().removeprefix("chr")

    spelled = {bare(name): name for name in names}
    return next(((spelled[bare(name)], name) for name in known if bare(name) in spelled), None)
