# The sweep that chose the agents' settings in standard.yaml: six for each, on seeds that the study does not use.
# ./run learning --configfile config/standard.yaml config/tuning.yaml
name: tuning
seeds: [100, 101]
agents: [dqn, ddqn, dueling-dqn, dqn-per, dqn-rank, a2c, a3c, ppo, tppo, anneal]
tasks: [ghz3, h2, beh2-bohr]
noise:
  h2: [paper]
  beh2-bohr: [none]
steps:
  ghz3: 30000
  h2/paper: 30000
  beh2-bohr: 60000

agent_settings:
  dqn: &value
    learning_rate: &rates [3.0e-4, 1.0e-3, 3.0e-3]
    exploration_fraction: [0.25, 0.5]
  ddqn: *value
  dueling-dqn: *value
  dqn-per: *value
  dqn-rank: *value
  a2c: &policy
    learning_rate: *rates
    entropy_weight: [0.01, 0.03]
  a3c: *policy
  ppo: *policy
  tppo: *policy
  anneal:
    gate_cost: [0.05, 0.1, 0.2]
    cycle: [5000, 20000]
