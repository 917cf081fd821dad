"""The experiments of docs/experiments.md. Run `python -m experiments --help`."""
