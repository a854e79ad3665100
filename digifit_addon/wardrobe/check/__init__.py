"""Check, and the views that explain a result."""
