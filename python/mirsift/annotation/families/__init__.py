"""The evidence of known families: their library, the search for them, and clades."""
