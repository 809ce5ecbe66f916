"""What `mirsift train`, `select` and `vote` share: examples, nested scores and plots."""
