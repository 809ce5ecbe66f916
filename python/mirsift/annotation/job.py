"""One annotation, from its inputs to its result."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from mirsift._io.files import StrPath, total_size
from mirsift.annotation import listed
from mirsift.annotation.families.search import FamilySearch, built_in, from_references
from mirsift.annotation.families.weighing import Weighed, weigh, without_families
from mirsift.annotation.folder import Folder, claimed
from mirsift.annotation.genes import MAX_READ_SUPPORT, Gene, decide
from mirsift.annotation.hairpins import Place, Places
from mirsift.annotation.options import Options
from mirsift.annotation.read_evidence import ReadEvidence
from mirsift.annotation.reads import Reads
from mirsift.annotation.result import Annotation
from mirsift.annotation.search import Evidence, Findings, results
from mirsift.annotation.tables import Tables
from mirsift.loci import intervals
from mirsift.models import load_model
from mirsift.models.families import ANIMAL, KINGDOMS, PLANT, Library
from mirsift.scanning.genome_pass import GenomePass, Search
from mirsift.scanning.journal import Journal
from mirsift.scanning.known import Known
from mirsift.scanning.search import HairpinSearch
from mirsift.scanning.sources import Genome, Source

CHUNK_SIZE = 1 << 20

#: Shows the progress of a named stage. It yields a function of the work done and its total.
type Progress = Callable[[str], AbstractContextManager[Callable[..., None]]]


@contextmanager
def _silence(_stage: str) -> Iterator[Callable[..., None]]:
    yield lambda *_: None


@dataclass(frozen=True)
class Means:
    """How the work is done, none of which changes the result."""

    output: StrPath | None = None
    threads: int = 1
    resume: bool = False
    scheduler: str | None = None
    work_dir: StrPath | None = None
    chunk_size: int = CHUNK_SIZE
    progress: Progress = _silence
    say: Callable[[str], object] = lambda _: None


def run(source: Source, options: Options, means: Means) -> Annotation:
    """Annotate, and write the output if there is one."""
    genome = Genome(source)
    if means.resume and (means.output is None or not genome.rereadable):
        raise ValueError("resuming needs an output folder, and a genome in files, not in a pipe")
    if options.candidates and not genome.rereadable:
        raise ValueError("candidates need a second reading of the genome, which a pipe cannot give")
    with ExitStack() as stack:
        folder = None
        if means.output is not None:
            folder = stack.enter_context(claimed(means.output, [*genome.paths, *options.paths]))
        annotation = _Job(source, options, means, folder, stack).annotate()
        if folder is not None:
            annotation.write_into(folder)
    return annotation


class _Job:
    """Every small input is read and checked here, before the genome is."""

    def __init__(
        self,
        source: Source,
        options: Options,
        means: Means,
        folder: Folder | None,
        stack: ExitStack,
    ) -> None:
        self.source, self.options, self.means = source, options, means
        self.genome, self.folder, self.stack = Genome(source), folder, stack
        self.known = Known(options.known)
        self.overlap = [intervals.Annotation(path, labelled=True) for path in options.overlap]
        self.listed = None if options.loci is None else listed.Listed(options.loci)
        self.library: Library | None = None
        if options.uses_families:
            own = options.reference
            self.library = from_references(own, means.threads) if own else built_in()
        self.reads = None
        if options.reads:
            with means.progress("Reading the reads") as update:
                self.reads = Reads.load(
                    options.reads, options.adapter, options.umi_dedup, means.threads, update
                )
        self.lengths: dict[str, int] = {}

    def annotate(self) -> Annotation:
        searches: dict[str, Search[Any] | None] = {
            "families": FamilySearch(self.library) if self.library else None,
            "reads": self.reads.search if self.reads else None,
            "loci": self.listed,
        }
        evidence = Evidence({name: search for name, search in searches.items() if search})
        findings = self._search(evidence, "Searching the genome", "{}.resume")
        for each in self.overlap:
            each.check(self.lengths)
        with self.means.progress("Weighing the evidence"):
            asked = None if self.options.model == "auto" else KINGDOMS.index(self.options.model)
            matches = chain.from_iterable(results(findings, "families"))
            weighed = (
                weigh(matches, self.library, asked) if self.library else without_families(asked)
            )
            model = load_model(KINGDOMS[weighed.kingdom], job="scan")
            reads = ReadEvidence(
                self.reads.gather(results(findings, "reads")) if self.reads else None,
                model,
                weighed.kingdom == PLANT,
                self.means.threads,
            )
            genes, misses = self._genes(findings, weighed, reads)
            tables = Tables(
                self.options, self.known, self.overlap, self.lengths, self.means.threads
            )
            annotation = tables.annotation(
                self.genome.paths, genes, misses, weighed, self.library, reads
            )
        if not self.options.candidates:
            return annotation
        search = HairpinSearch.prepare(model, None, None, False, self.options.known)
        scanned = self._search(search, "Scanning for candidates", "{}.candidates.resume")
        hits = search.in_order(hit for each in scanned for hit in each.hits)
        return replace(annotation, candidates=tables.candidates(hits, annotation.genes))

    def _search[Result](self, search: Search[Result], stage: str, journal: str) -> Iterable[Result]:
        means, folder = self.means, self.folder
        total = total_size(self.genome.paths)
        with means.progress(stage) as update:
            genome_pass = GenomePass(
                self.source,
                search,
                threads=means.threads,
                chunk_size=means.chunk_size,
                scheduler=means.scheduler,
                work_dir=means.work_dir,
                on_progress=lambda done: update(done, total),
            )
            found: Iterable[Result]
            if folder is None:
                with closing(genome_pass.stream()) as stream:
                    found = list(stream)
            else:
                # The journal goes when the folder has been written.
                saved = Journal(folder.beside(journal), resume=means.resume)
                found = genome_pass.run(self.stack.enter_context(saved))
        if genome_pass.resumed:
            means.say(f"resumed after {genome_pass.resumed} of {genome_pass.chunks} chunks")
        self.lengths = genome_pass.lengths
        return found

    def _genes(
        self, findings: Iterable[Findings], weighed: Weighed, reads: ReadEvidence
    ) -> tuple[list[Gene], list[Gene]]:
        """The genes and the near misses."""
        if self.listed is not None:
            stretches = dict(chain.from_iterable(results(findings, "loci")))
            loci = list(self.listed.fetched(stretches, self.lengths))
            calls = reads.vet([(stretch, locus.span) for locus, stretch in loci])
            places = Places((one.match.hairpin.place, one) for one in weighed.candidates)
            vetted = []
            for (locus, stretch), call in zip(loci, calls, strict=True):
                here = places.at(Place.of(locus))
                best = max(here, key=lambda one: one.log_odds, default=None)
                vetted.append(listed.vet(locus, stretch, best, call, weighed.kingdom))
            return vetted, []
        hopeful = [
            one for one in weighed.candidates if one.is_near or one.log_odds >= -MAX_READ_SUPPORT
        ]
        hairpins = (one.match.hairpin for one in hopeful)
        calls = reads.vet([(hairpin.stretch, hairpin.locus(ANIMAL).span) for hairpin in hairpins])
        return decide(zip(hopeful, calls, strict=True), reads.calls(), weighed.kingdom)
