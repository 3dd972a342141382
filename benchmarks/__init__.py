"""Measure ocpcheck beside the tools that it replaces. Run with `make bench`."""
