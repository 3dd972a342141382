"""Decode, parse, locate and edit YAML and JSON text."""
