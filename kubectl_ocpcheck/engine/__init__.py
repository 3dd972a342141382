"""The loops that join sources, rules and repairs."""
