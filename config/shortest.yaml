# The shortest circuit for each built-in task, by annealing, growing and pruning: the table in docs/results.md.
name: shortest
demonstration: false
suites: [search]
seeds: [0]
agents: [anneal, grow]
tasks: [ghz3, vqsd2, vqc3, vqc3-teacher, h2, lih4, beh2-bohr, beh2, lih6, h2o-bohr, h2o, h4, maxcut8, vqls3]
noise:
  h2: [none]
steps:
  default: 60000
  ghz3: 20000
  vqsd2: 20000
  vqc3: 20000
  lih6: 300000
  h2o: 200000
  h4: 200000
