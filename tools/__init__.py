"""Scripts that build DigiFit, and that run the engines for its tests and benchmarks."""
