# The server that the tests and benchmarks start.
channels:
  - conda-forge
dependencies:
  - etcd=3
