# The peers, and the tools that check the project's Python: micromamba create -f bench/peers/environment.yml
name: iskra
channels: [conda-forge]
dependencies:
  - python=3.12
  - pyspark=4.1.2
  - openjdk=21
  - pyarrow
  - pandas<3
  - scipy
  - grpcio
  - grpcio-status
  - googleapis-common-protos
  - protobuf
  - zstandard
  - polars
  - python-duckdb
  - fugue
  - deltalake=1.5.0
  - seaweedfs=4.18
  - pytest
  - ruff
  - mypy
