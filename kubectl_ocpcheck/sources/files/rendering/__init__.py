"""Build kustomizations and Helm charts with their own tools, and read what those write."""
