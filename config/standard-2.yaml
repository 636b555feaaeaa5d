# The reference study, which results/published/standard-2/ holds and docs/study.md describes.
name: standard-2
demonstration: false
suites: [search]
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]

agents:
  [dqn, ddqn, dueling-dqn, dqn-per, dqn-rank, a2c, a3c, ppo, tppo,
   crlqas, tensorrl, gqe, dqas, evolve, mcts, anneal, anneal-plain, grow, random, ddqn-warm,
   dqn-fan, ddqn-fan, dueling-dqn-fan, dqn-per-fan, dqn-rank-fan, a2c-fan, a3c-fan, ppo-fan, tppo-fan, random-fan]
tasks: [ghz3, vqsd2, vqc3, h2, beh2-bohr, h2o-bohr, lih6, h3-ion, h2-631g, lih-tapered, hf-tapered]
noise:
  h2: [none, paper]
  beh2-bohr: [none, paper]
  h2o-bohr: [none, paper]
leave_out:
  "*-fan": [default/paper, ghz3, vqsd2, vqc3, h2o-bohr, h3-ion, lih-tapered, hf-tapered]
  ddqn-warm: [default/paper, ghz3, vqsd2, vqc3]
steps:
  ghz3: 50000
  vqsd2: 30000
  vqc3: 15000
  h2: 80000
  h2/paper: 80000
  beh2-bohr: 200000
  beh2-bohr/paper: 100000
  h2o-bohr: 150000
  h2o-bohr/paper: 60000
  lih6: 150000
  h3-ion: 200000
  h2-631g: 200000
  lih-tapered: 250000
  hf-tapered: 250000

# The best of each agent's six in tuning-2.yaml.
agent_settings:
  dqn: {learning_rate: 3.0e-3, exploration_fraction: 0.25}
  ddqn: {learning_rate: 1.0e-3, exploration_fraction: 0.5}
  dueling-dqn: {learning_rate: 1.0e-3, exploration_fraction: 0.5}
  dqn-per: {learning_rate: 1.0e-3, exploration_fraction: 0.25}
  dqn-rank: {learning_rate: 1.0e-3, exploration_fraction: 0.25}
  a2c: {learning_rate: 1.0e-3, entropy_weight: 0.01}
  a3c: {learning_rate: 1.0e-3, entropy_weight: 0.01}
  ppo: {learning_rate: 1.0e-3, entropy_weight: 0.01}
  tppo: {learning_rate: 3.0e-4, entropy_weight: 0.01}

  crlqas: {learning_rate: 1.0e-3, exploration_fraction: 0.25}
  tensorrl: {learning_rate: 3.0e-4, brick_layers: 1}
  gqe: {length: 5, gate_cost: 0}
  dqas: {length: 14, gate_cost: 0}
  evolve: {population: 128, blocks: 0.75}
  mcts: {rounds: 100, rollout: 5}
  anneal: {gate_cost: 0.05, cycle: 5000}
  anneal-plain: {base: anneal, fan: false, gate_cost: 0.05, cycle: 20000}
  grow: {restarts: 0.05, temperature: 0.02}

  dqn-fan: {base: dqn, environment: &fan {gate_set: [task, fan]}, learning_rate: 3.0e-3, exploration_fraction: 0.25}
  ddqn-fan: {base: ddqn, environment: *fan, learning_rate: 3.0e-3, exploration_fraction: 0.5}
  dueling-dqn-fan: {base: dueling-dqn, environment: *fan, learning_rate: 1.0e-3, exploration_fraction: 0.5}
  dqn-per-fan: {base: dqn-per, environment: *fan, learning_rate: 3.0e-4, exploration_fraction: 0.25}
  dqn-rank-fan: {base: dqn-rank, environment: *fan, learning_rate: 3.0e-3, exploration_fraction: 0.5}
  a2c-fan: {base: a2c, environment: *fan, learning_rate: 3.0e-3, entropy_weight: 0.03}
  a3c-fan: {base: a3c, environment: *fan, learning_rate: 3.0e-4, entropy_weight: 0.03}
  ppo-fan: {base: ppo, environment: *fan, learning_rate: 3.0e-4, entropy_weight: 0.01}
  tppo-fan: {base: tppo, environment: *fan, learning_rate: 3.0e-4, entropy_weight: 0.01}
  random-fan: {base: random, environment: *fan}
  # tensorrl's control: the warm start that needs no tensor network. It has ddqn's settings.
  ddqn-warm: {base: ddqn, environment: {start: hartree-fock}}

environment_by_task:
  lih6: {curriculum: {thresholds: {0: 1.1e-2, 1200: 1.6e-3}}}

ranking:
  highlight: [ppo, a2c, ddqn, crlqas, tensorrl, gqe, dqas, evolve, mcts, anneal, anneal-plain, grow, random]
