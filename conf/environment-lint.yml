# What bin/lint needs on top of environment.yml.
channels:
  - conda-forge
dependencies:
  - clang-tools=22
  - clang=22 # clang-tidy's built-in headers
  - shellcheck=0.11
  - ruff=0.16
  - mypy=2
