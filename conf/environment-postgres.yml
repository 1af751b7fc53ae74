# The server that the tests and benchmarks start.
channels:
  - conda-forge
dependencies:
  - postgresql=18
