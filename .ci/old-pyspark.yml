# What the tests of older PySpark versions need, beside PySpark itself.
channels: [conda-forge]
dependencies:
  - python=3.11
  - openjdk=17
  - pyarrow
  - pandas<3
  - numpy<2
  - grpcio
  - grpcio-status
  - googleapis-common-protos
  - protobuf
  - setuptools
  - pytest
