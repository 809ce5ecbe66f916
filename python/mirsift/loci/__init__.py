"""Loci, and the formats in which they are read and written."""

from mirsift.loci.formats import FORMATS, read_loci, write_loci
from mirsift.loci.locus import LociFile, Locus, Span, Strand

__all__ = ["FORMATS", "LociFile", "Locus", "Span", "Strand", "read_loci", "write_loci"]
