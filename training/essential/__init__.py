"""The built-in `essential` model, and the voting paper's tables."""
