"""Files, text, FASTA and tables: everything that is read or written goes through here."""
