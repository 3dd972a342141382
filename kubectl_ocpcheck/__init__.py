"""Find and repair OpenShift objects that are valid but wrong."""

__version__ = "0.1.0"
