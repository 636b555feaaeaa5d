# The experiment behind docs/results.md. It fits 90 minutes on two cores.
name: standard
demonstration: false
seeds: [0, 1, 2]

tasks: [ghz3, vqsd2, vqc3, h2, beh2-bohr, h2o-bohr, lih6]
noise:
  h2: [none, paper]
  beh2-bohr: [none, paper]
  h2o-bohr: [none, paper]
steps:
  ghz3: 10000
  vqsd2: 5000
  vqc3: 5000
  h2: 40000
  h2/paper: 15000
  beh2-bohr: 50000
  beh2-bohr/paper: 2000
  h2o-bohr: 8000
  h2o-bohr/paper: 1000
  lih6: 20000

chemistry:
  experiments: [paper, h2, lih, water, builder, builder_lithium, reaction, curriculum]
  seeds: [0, 1, 2, 3, 4]

qcb:
  max_n: 12
  per_size: 100
  shards: 4

llm:
  max_n: 6
  items: 10
  shots: [0, 1, 5]
