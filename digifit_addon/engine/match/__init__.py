"""Where each point of one body lies on another."""
