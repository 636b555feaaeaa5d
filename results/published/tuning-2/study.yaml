format_version: 2
seeds:
- 100
- 101
max_seeds: {}
steps:
  h3-chain: 80000
  h4-tapered: 80000
  heh-ion: 40000
episodes: {}
agents:
- dqn
- ddqn
- dueling-dqn
- dqn-per
- dqn-rank
- a2c
- a3c
- ppo
- tppo
- dqn-fan
- ddqn-fan
- dueling-dqn-fan
- dqn-per-fan
- dqn-rank-fan
- a2c-fan
- a3c-fan
- ppo-fan
- tppo-fan
- crlqas
- tensorrl
- gqe
- dqas
- evolve
- mcts
- anneal
- anneal-plain
- grow
tasks:
- h3-chain
- h4-tapered
- heh-ion
noise:
  heh-ion:
  - paper
objective: null
environment:
  optimiser: bfgs
  spsa_evaluations: null
  size_penalty: null
  illegal_penalty: 1.0
  observation: null
  observe_angles: false
  proposed_angles: 0
environment_by_task: {}
task_settings:
  h3-chain:
    version: 2
    kind: molecule
    geometry: H 0 0 0; H 0 0 0.93; H 0 0 1.86
    unit: angstrom
    charge: 0
    spin: 1
    min_fidelity: 0.9
    basis: sto-3g
    frozen_core: true
    orbitals: hartree-fock
    symmetry: true
    mapping: jordan-wigner
    taper: none
    cobyla_iterations: 500
    paper_layers: 5
    coupling: all
    directed: false
    entangler: cx
  h4-tapered:
    version: 2
    kind: molecule
    geometry: H 0 0 0; H 0 0 0.9; H 0 0 1.8; H 0 0 2.7
    unit: angstrom
    charge: 0
    min_fidelity: 0.9
    basis: sto-3g
    frozen_core: true
    orbitals: hartree-fock
    symmetry: true
    mapping: parity
    taper: full
    cobyla_iterations: 500
    paper_layers: 5
    coupling: all
    directed: false
    entangler: cx
  heh-ion:
    version: 2
    kind: molecule
    geometry: He 0 0 0; H 0 0 0.774
    unit: angstrom
    charge: 1
    min_fidelity: 0.9
    basis: sto-3g
    frozen_core: true
    orbitals: hartree-fock
    symmetry: true
    mapping: jordan-wigner
    taper: none
    cobyla_iterations: 500
    paper_layers: 5
    coupling: all
    directed: false
    entangler: cx
noise_models: {}
agent_settings:
  dqn:
    learning_rate: &id001
    - 0.0003
    - 0.001
    - 0.003
    exploration_fraction: &id002
    - 0.25
    - 0.5
  ddqn:
    learning_rate: *id001
    exploration_fraction: *id002
  dueling-dqn:
    learning_rate: *id001
    exploration_fraction: *id002
  dqn-per:
    learning_rate: *id001
    exploration_fraction: *id002
  dqn-rank:
    learning_rate: *id001
    exploration_fraction: *id002
  crlqas:
    learning_rate: *id001
    exploration_fraction: *id002
  a2c:
    learning_rate: *id001
    entropy_weight: &id003
    - 0.01
    - 0.03
  a3c:
    learning_rate: *id001
    entropy_weight: *id003
  ppo:
    learning_rate: *id001
    entropy_weight: *id003
  tppo:
    learning_rate: *id001
    entropy_weight: *id003
  dqn-fan:
    learning_rate: *id001
    exploration_fraction: *id002
    base: dqn
    environment:
      gate_set: &id004
      - task
      - fan
  ddqn-fan:
    learning_rate: *id001
    exploration_fraction: *id002
    base: ddqn
    environment:
      gate_set: *id004
  dueling-dqn-fan:
    learning_rate: *id001
    exploration_fraction: *id002
    base: dueling-dqn
    environment:
      gate_set: *id004
  dqn-per-fan:
    learning_rate: *id001
    exploration_fraction: *id002
    base: dqn-per
    environment:
      gate_set: *id004
  dqn-rank-fan:
    learning_rate: *id001
    exploration_fraction: *id002
    base: dqn-rank
    environment:
      gate_set: *id004
  a2c-fan:
    learning_rate: *id001
    entropy_weight: *id003
    base: a2c
    environment:
      gate_set: *id004
  a3c-fan:
    learning_rate: *id001
    entropy_weight: *id003
    base: a3c
    environment:
      gate_set: *id004
  ppo-fan:
    learning_rate: *id001
    entropy_weight: *id003
    base: ppo
    environment:
      gate_set: *id004
  tppo-fan:
    learning_rate: *id001
    entropy_weight: *id003
    base: tppo
    environment:
      gate_set: *id004
  tensorrl:
    learning_rate: *id001
    brick_layers:
    - 0
    - 1
  evolve:
    population:
    - 16
    - 64
    - 128
    blocks:
    - 0.25
    - 0.75
  mcts:
    rounds:
    - 30
    - 100
    - 300
    rollout:
    - 5
    - 20
  anneal:
    gate_cost: &id005
    - 0.05
    - 0.1
    - 0.2
    cycle: &id006
    - 5000
    - 20000
  anneal-plain:
    gate_cost: *id005
    cycle: *id006
    base: anneal
    fan: false
  grow:
    restarts:
    - 0.05
    - 0.2
    - 0.5
    temperature:
    - 0.02
    - 0.1
  gqe:
    length: &id007
    - 5
    - 14
    gate_cost: &id008
    - 0
    - 0.01
    - 0.05
  dqas:
    length: *id007
    gate_cost: *id008
leave_out:
  '*-fan':
  - default/paper
ranking:
  weights:
  - 0.5
  - 0.2
  - 0.2
  - 0.1
  noisy_weights:
  - 0.6
  - 0.1
  - 0.3
  - 0.0
  resamples: 2000
  anytime_over: steps
  measure: anytime
  highlight: []
