"""Pure judgements of a Snapshot."""
