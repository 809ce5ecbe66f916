"""Builds the `animal` and `plant` scanning models. docs/scanner-models.md gives the method."""
