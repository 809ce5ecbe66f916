"""Small-RNA reads as evidence for genes, and their counts."""

from mirsift.annotation.reads.calls import Call, Site
from mirsift.annotation.reads.counts import Counted, Gene
from mirsift.annotation.reads.libraries import Reads
from mirsift.annotation.reads.placed import Placed
from mirsift.annotation.reads.specs import Specs

__all__ = ["Call", "Counted", "Gene", "Placed", "Reads", "Site", "Specs"]
