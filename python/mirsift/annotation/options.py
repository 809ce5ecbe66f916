"""What an annotation is asked to do."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mirsift._io.files import StrPath
from mirsift.annotation.naming import check_prefix

MODELS = ("auto", "animal", "plant")


@dataclass(frozen=True)
class Options:
    """The arguments of `mirsift.annotate` that decide its result."""

    reads: list[StrPath] | Mapping[str, Any] = field(default_factory=list)
    species: str | None = None
    model: str = "auto"
    reference: list[StrPath] = field(default_factory=list)
    known: list[StrPath] = field(default_factory=list)
    loci: StrPath | None = None
    overlap: list[StrPath] = field(default_factory=list)
    candidates: bool = False
    adapter: str | None = None
    umi_dedup: bool = False

    def __post_init__(self) -> None:
        check_prefix(self.species)
        if self.model not in MODELS:
            raise ValueError(f"the model must be one of {', '.join(MODELS)}, not {self.model!r}")
        if not self.uses_families and len(self.reference) > 1:
            raise ValueError("the reference 'none' turns families off, so it must be the only one")
        if not (self.uses_families or self.reads or self.loci or self.candidates):
            raise ValueError("with the reference 'none' there is no evidence; give reads as well")
        if not self.reads and (self.adapter is not None or self.umi_dedup):
            raise ValueError("an adapter and UMIs belong to reads, and none were given")

    @property
    def uses_families(self) -> bool:
        return "none" not in self.reference

    @property
    def paths(self) -> list[StrPath]:
        """The files that are read, but for the genome and the reads."""
        references = self.reference if self.uses_families else []
        return [*references, *self.known, *self.overlap, *filter(None, [self.loci])]

    def recorded(self) -> dict[str, object]:
        """As JSON's values. Candidates change no file but their own."""
        return {name: _plain(value) for name, value in vars(self).items() if name != "candidates"}


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
