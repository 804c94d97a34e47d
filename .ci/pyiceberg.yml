# The second opinion on Iceberg tables. It needs a newer Python than the other peers have.
name: iskra-pyiceberg
channels: [conda-forge]
dependencies:
  - python=3.13
  - pyiceberg=0.11.1
  - pyarrow
  - boto3
