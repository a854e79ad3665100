"""What is visibly wrong with an outfit."""
