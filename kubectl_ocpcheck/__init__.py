"""Find and repair OpenShift objects that are valid but wrong."""

__version__ = "0.2.0"
