"""Carry out repairs on a cluster or in manifests."""
