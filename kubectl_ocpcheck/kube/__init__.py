"""Talk to an API server as oc would."""
