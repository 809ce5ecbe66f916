"""One pass over a genome, and the scan for miRNA precursors that runs on it."""

from collections.abc import Generator, Iterable
from contextlib import closing

from mirsift._inputs import thread_count
from mirsift._io.files import Paths, StrPath
from mirsift.models import Model
from mirsift.scanning.genome_pass import CHUNK_SIZE, GenomePass
from mirsift.scanning.hit_files import write_hits
from mirsift.scanning.hits import Hit
from mirsift.scanning.search import HairpinSearch, warn_of_short_sequences
from mirsift.scanning.sources import Source
from mirsift.scanning.targets import Targets

__all__ = ["Hit", "scan", "write_hits"]


def scan(
    source: Source,
    model: StrPath | Model = "animal",
    *,
    min_score: float | None = None,
    max_false_per_mb: float | None = None,
    regions: str | Iterable[str] = (),
    exclude: Paths | None = None,
    known: Paths | None = None,
    skip_masked: bool = False,
    n_jobs: int | None = -1,
    chunk_size: int = CHUNK_SIZE,
) -> Generator[Hit]:
    """Find candidate precursors on both strands, reading no further ahead than the threads need.

    Hits come in the order of the sequences, and by start within each.

    Args:
        source: a FASTA file or a list of them; or (name, sequence) pairs, a mapping of them or
            Biopython records.
        model: `"animal"`, `"plant"`, a model file or a loaded model.
        min_score: the lowest score to report; by default the model's, which suits a whole genome.
        max_false_per_mb: sets the lowest score by the false calls to expect in a megabase.
        regions: report hits within these only: `"chr1"` or `"chr1:1000-9000"`, counted from 1.
        exclude: BED, GFF3, GTF or RepeatMasker files; hits that touch their features are left out.
        known: FASTA files of mature miRNAs, to name the hits that carry one.
        skip_masked: leave out lower-case sequence.
        n_jobs: threads, as in joblib.
        chunk_size: the bases that a thread takes at a time. It never changes the hits.
    """
    search = HairpinSearch.prepare(model, min_score, max_false_per_mb, skip_masked, known)
    genome_pass = GenomePass(
        source,
        search,
        threads=thread_count(n_jobs),
        chunk_size=chunk_size,
        targets=Targets(regions, exclude),
    )

    def hits() -> Generator[Hit]:
        with_hits = set()
        with closing(genome_pass.stream()) as results:
            for hit in search.in_order(hit for findings in results for hit in findings.hits):
                with_hits.add(hit.seqid)
                yield hit
        warn_of_short_sequences(genome_pass.lengths, with_hits)

    return hits()
