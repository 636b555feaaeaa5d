# The default experiment: a demonstration that fits a laptop. README.md in this folder lists every key.
# Another config holds only what it changes, and is merged into this one.
name: default
demonstration: true
suites: [search, chemistry, qcb, llm]
seeds: [0, 1]
device: auto

agents: [dqn, ddqn, dueling-dqn, dqn-per, dqn-rank, a2c, a3c, ppo, tppo, random, anneal]
tasks: [vqc3, h2, beh2]
noise:
  h2: [none, paper]
steps:
  default: 20000
  ghz3: 8000
  vqsd2: 2000
  vqc3: 1000
  h2/paper: 1000
  beh2: 5000

ranking:
  weights: [0.5, 0.2, 0.2, 0.1]
  noisy_weights: [0.6, 0.1, 0.3, 0.0]

cluster:
  gpu_partition: gpu
  minutes: {default: 20, h2o: 60, h2o-bohr: 60, h4: 60}
  memory_mb: {default: 3000, h2o: 4000, h2o-bohr: 4000, h4: 4000}

chemistry:
  experiments: [paper, h2]
  seeds: [0]

qcb:
  algorithms: [design, oracle, random]
  max_n: 6
  per_size: 8
  seed: 0
  shards: 1

# No model is named, so only the controls are scored. docs/language-models.md shows how to add one.
llm:
  tasks: [design, oracle, random]
  max_n: 4
  items: 3
  models: {}
