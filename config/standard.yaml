# The first study, with the growth track, which results/published/ holds. standard-2.yaml is the reference study.
name: standard
demonstration: false
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
max_seeds: {growth: 5}

agents: [dqn, ddqn, dueling-dqn, dqn-per, dqn-rank, a2c, a3c, ppo, tppo, random, anneal, grow, greedy]
tasks: [ghz3, vqsd2, vqc3, h2, beh2-bohr, h2o-bohr, lih6, growth]
noise:
  h2: [none, paper]
  beh2-bohr: [none, paper]
  h2o-bohr: [none, paper]
steps:
  ghz3: 40000
  vqsd2: 10000
  vqc3: 5000
  h2: 40000
  h2/paper: 40000
  beh2-bohr: 100000
  beh2-bohr/paper: 80000
  h2o-bohr: 100000
  h2o-bohr/paper: 40000
  lih6: 150000
  growth: 50000

# The best of each agent's six in tuning.yaml.
agent_settings:
  dqn: {learning_rate: 1.0e-3, exploration_fraction: 0.5}
  ddqn: {learning_rate: 1.0e-3, exploration_fraction: 0.25}
  dueling-dqn: {learning_rate: 3.0e-4, exploration_fraction: 0.5}
  dqn-per: {learning_rate: 1.0e-3, exploration_fraction: 0.25}
  dqn-rank: {learning_rate: 1.0e-3, exploration_fraction: 0.5}
  a2c: {learning_rate: 3.0e-3, entropy_weight: 0.03}
  a3c: {learning_rate: 3.0e-3, entropy_weight: 0.01}
  ppo: {learning_rate: 1.0e-3, entropy_weight: 0.01}
  tppo: {learning_rate: 1.0e-3, entropy_weight: 0.01}
  anneal: {gate_cost: 0.05, cycle: 20000}

environment_by_task:
  lih6: {curriculum: {thresholds: {0: 1.1e-2, 1200: 1.6e-3}}}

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
