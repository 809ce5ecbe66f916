"""Find microRNA precursors, classify hairpins and rank essential ones."""
