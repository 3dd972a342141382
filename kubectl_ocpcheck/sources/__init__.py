"""Fill a Snapshot from a cluster or from files."""
