"""Rules about annotations that pod templates and Namespaces must carry."""
