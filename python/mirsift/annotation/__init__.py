"""The miRNA genes of a genome, from the evidence of families and of reads."""

from collections.abc import Mapping
from typing import Any

from mirsift._inputs import thread_count
from mirsift._io.files import Paths, StrPath, as_paths
from mirsift.annotation.job import Means, run
from mirsift.annotation.options import Options
from mirsift.annotation.result import Annotation
from mirsift.scanning.sources import Source

__all__ = ["Annotation", "annotate"]


def annotate(
    genome: Source,
    reads: Paths | Mapping[str, Any] | None = None,
    *,
    species: str | None = None,
    model: str = "auto",
    reference: Paths | None = None,
    known: Paths | None = None,
    loci: StrPath | None = None,
    overlap: Paths | None = None,
    candidates: bool = False,
    adapter: str | None = None,
    umi_dedup: bool = False,
    output: StrPath | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    work_dir: StrPath | None = None,
    threads: int | None = None,
    n_jobs: int | None = -1,
) -> Annotation:
    """Find and name the miRNA genes of a genome, as `mirsift annotate` does.

    Args:
        genome: a FASTA file or a list of them; or (name, sequence) pairs, a mapping of them or
            Biopython records.
        reads: small-RNA libraries: files, folders, `NAME=FILE`, or a mapping of names to files.
        species: the prefix of gene names, such as `"Dme"`.
        model: `"animal"`, `"plant"`, or `"auto"` to tell by the families found.
        reference: FASTA files of precursors and matures, in place of the built-in family library;
            `"none"` turns families off.
        known: FASTA files of mature miRNAs, whose exact matches are named.
        loci: an existing annotation, whose loci alone are vetted and counted.
        overlap: GFF3, GTF, BED or RepeatMasker files; loci are labelled with their features.
        candidates: also scan for hairpins that have no other evidence.
        adapter: overrides the adapter found in the reads; `"none"` means trimmed already.
        umi_dedup: count molecules in libraries with a true UMI.
        output: a folder to write. Work is then saved beside it as it goes.
        resume: carry on from a stopped run with this `output`, if there is one.
        scheduler: the address of a `dask.distributed` cluster to run on.
        work_dir: a folder that the cluster's machines share.
        threads: the number of threads, as on the command line. It overrides `n_jobs`.
        n_jobs: threads, as in joblib.
    """
    options = Options(
        reads=reads if isinstance(reads, Mapping) else as_paths(reads),
        species=species,
        model=model,
        reference=as_paths(reference),
        known=as_paths(known),
        loci=loci,
        overlap=as_paths(overlap),
        candidates=candidates,
        adapter=adapter,
        umi_dedup=umi_dedup,
    )
    count = thread_count(n_jobs if threads is None else threads)
    return run(genome, options, Means(output, count, resume, scheduler, work_dir))
