# The sweep that chose the settings in standard-2.yaml: six for each method, on tasks and seeds that it does not report.
# ./run learning --configfile config/tuning-2.yaml
name: tuning-2
demonstration: false
suites: [search]
seeds: [100, 101]
agents:
  [dqn, ddqn, dueling-dqn, dqn-per, dqn-rank, a2c, a3c, ppo, tppo,
   dqn-fan, ddqn-fan, dueling-dqn-fan, dqn-per-fan, dqn-rank-fan, a2c-fan, a3c-fan, ppo-fan, tppo-fan,
   crlqas, tensorrl, gqe, dqas, evolve, mcts, anneal, anneal-plain, grow]
tasks: [h3-chain, h4-tapered, heh-ion]
task_settings:
  h3-chain: {geometry: H 0 0 0; H 0 0 0.93; H 0 0 1.86, spin: 1}
  h4-tapered: {geometry: H 0 0 0; H 0 0 0.9; H 0 0 1.8; H 0 0 2.7, mapping: parity, taper: full}
  heh-ion: {geometry: He 0 0 0; H 0 0 0.774, charge: 1}
noise:
  heh-ion: [paper]
leave_out:
  "*-fan": [default/paper]
steps:
  h3-chain: 80000
  h4-tapered: 80000
  heh-ion: 40000

agent_settings:
  dqn: &value
    learning_rate: &rates [3.0e-4, 1.0e-3, 3.0e-3]
    exploration_fraction: [0.25, 0.5]
  ddqn: *value
  dueling-dqn: *value
  dqn-per: *value
  dqn-rank: *value
  crlqas: *value
  a2c: &policy
    learning_rate: *rates
    entropy_weight: [0.01, 0.03]
  a3c: *policy
  ppo: *policy
  tppo: *policy
  dqn-fan: {<<: *value, base: dqn, environment: &fan {gate_set: [task, fan]}}
  ddqn-fan: {<<: *value, base: ddqn, environment: *fan}
  dueling-dqn-fan: {<<: *value, base: dueling-dqn, environment: *fan}
  dqn-per-fan: {<<: *value, base: dqn-per, environment: *fan}
  dqn-rank-fan: {<<: *value, base: dqn-rank, environment: *fan}
  a2c-fan: {<<: *policy, base: a2c, environment: *fan}
  a3c-fan: {<<: *policy, base: a3c, environment: *fan}
  ppo-fan: {<<: *policy, base: ppo, environment: *fan}
  tppo-fan: {<<: *policy, base: tppo, environment: *fan}
  tensorrl: {learning_rate: *rates, brick_layers: [0, 1]}
  # The rate matters little to these two. 14 places a qubit are as many gates as a learner's episode may have.
  gqe: &whole {length: [5, 14], gate_cost: [0, 0.01, 0.05]}
  dqas: *whole
  evolve: {population: [16, 64, 128], blocks: [0.25, 0.75]}
  mcts: {rounds: [30, 100, 300], rollout: [5, 20]}
  anneal: &annealing {gate_cost: [0.05, 0.1, 0.2], cycle: [5000, 20000]}
  anneal-plain: {<<: *annealing, base: anneal, fan: false}
  grow: {restarts: [0.05, 0.2, 0.5], temperature: [0.02, 0.1]}
