"""The built-in family library, and the weights that turn a match into log-odds."""
