format_version: 2
seeds:
- 0
- 1
- 2
- 3
- 4
max_seeds: {}
steps:
  stabilizer4: 3000000
  stabilizer5: 5000000
  maxcut8-family: 8000000
  vqsd2-family: 2000000
  lih4-family: 1000000
  default: 20000
  ghz3: 8000
  vqsd2: 2000
  vqc3: 1000
  h2/paper: 1000
  beh2: 5000
episodes: {}
agents:
- ppo
- ppo-wide
- ppo-deep
- random
- anneal
- anneal-cool
- evolve
- mcts
- replay
- disentangle
tasks:
- stabilizer4
- stabilizer5
- maxcut8-family
- vqsd2-family
- lih4-family
noise:
  h2:
  - none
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
  stabilizer4:
    version: 2
    kind: stabilizer
    qubits: 4
    task_seed: 0
    unit: angstrom
    charge: 0
    basis: sto-3g
    frozen_core: true
    mapping: jordan-wigner
    taper: none
    gate_set:
    - h
    - name: s
      generators: {}
      circuit: rz(pi/2) 0
    - cx
    family:
      test: 100
      test_episodes:
      - 1
      - 10
      - 100
    max_gates: 40
    gamma: 0.92
    cobyla_iterations: 500
    paper_layers: 5
    coupling: line
    directed: false
    entangler: cx
  stabilizer5:
    version: 2
    kind: stabilizer
    qubits: 5
    task_seed: 0
    unit: angstrom
    charge: 0
    basis: sto-3g
    frozen_core: true
    mapping: jordan-wigner
    taper: none
    gate_set:
    - h
    - name: s
      generators: {}
      circuit: rz(pi/2) 0
    - cx
    family:
      test: 100
      test_episodes:
      - 1
      - 10
      - 100
    max_gates: 60
    gamma: 0.92
    cobyla_iterations: 500
    paper_layers: 5
    coupling: line
    directed: false
    entangler: cx
  maxcut8-family:
    version: 2
    kind: random-graph
    qubits: 8
    task_seed: 0
    unit: angstrom
    charge: 0
    basis: sto-3g
    frozen_core: true
    mapping: jordan-wigner
    taper: none
    family:
      train: 20000
      test: 100
      test_episodes:
      - 1
      - 10
      - 100
    max_gates: 10
    threshold: 0.01
    gamma: 0.7
    cobyla_iterations: 500
    paper_layers: 5
    coupling: all
    directed: false
    entangler: cx
  vqsd2-family:
    version: 2
    kind: random-density-matrix
    qubits: 2
    task_seed: 0
    unit: angstrom
    charge: 0
    basis: sto-3g
    frozen_core: true
    mapping: jordan-wigner
    taper: none
    family:
      train: 5000
      test: 100
      test_episodes:
      - 1
      - 10
      - 100
    max_gates: 10
    threshold: 0.05
    gamma: 0.88
    cobyla_iterations: 500
    paper_layers: 4
    coupling: all
    directed: false
    entangler: cx
  lih4-family:
    version: 2
    kind: molecule
    task_seed: 0
    geometry: Li 0 0 0; H 0 0 2.35
    unit: angstrom
    charge: 0
    min_fidelity: 0.9
    basis: sto-3g
    frozen_core: true
    active_electrons: 2
    active_orbitals:
    - 1
    - 2
    - 5
    orbitals: hartree-fock
    mapping: parity
    taper: spin
    family:
      train:
        LiH 1.00: Li 0 0 0; H 0 0 1.00
        LiH 1.10: Li 0 0 0; H 0 0 1.10
        LiH 1.20: Li 0 0 0; H 0 0 1.20
        LiH 1.30: Li 0 0 0; H 0 0 1.30
        LiH 1.40: Li 0 0 0; H 0 0 1.40
        LiH 1.50: Li 0 0 0; H 0 0 1.50
        LiH 1.60: Li 0 0 0; H 0 0 1.60
        LiH 1.70: Li 0 0 0; H 0 0 1.70
        LiH 1.80: Li 0 0 0; H 0 0 1.80
        LiH 1.90: Li 0 0 0; H 0 0 1.90
        LiH 2.00: Li 0 0 0; H 0 0 2.00
        LiH 2.10: Li 0 0 0; H 0 0 2.10
        LiH 2.20: Li 0 0 0; H 0 0 2.20
        LiH 2.30: Li 0 0 0; H 0 0 2.30
        LiH 2.40: Li 0 0 0; H 0 0 2.40
        LiH 2.50: Li 0 0 0; H 0 0 2.50
        LiH 2.60: Li 0 0 0; H 0 0 2.60
        LiH 2.70: Li 0 0 0; H 0 0 2.70
        LiH 2.80: Li 0 0 0; H 0 0 2.80
        LiH 2.90: Li 0 0 0; H 0 0 2.90
        LiH 3.00: Li 0 0 0; H 0 0 3.00
        LiH 3.10: Li 0 0 0; H 0 0 3.10
        LiH 3.20: Li 0 0 0; H 0 0 3.20
        LiH 3.30: Li 0 0 0; H 0 0 3.30
        LiH 3.40: Li 0 0 0; H 0 0 3.40
        LiH 3.50: Li 0 0 0; H 0 0 3.50
        LiH 3.60: Li 0 0 0; H 0 0 3.60
      test:
        LiH 1.05: Li 0 0 0; H 0 0 1.05
        LiH 1.15: Li 0 0 0; H 0 0 1.15
        LiH 1.25: Li 0 0 0; H 0 0 1.25
        LiH 1.35: Li 0 0 0; H 0 0 1.35
        LiH 1.45: Li 0 0 0; H 0 0 1.45
        LiH 1.55: Li 0 0 0; H 0 0 1.55
        LiH 1.65: Li 0 0 0; H 0 0 1.65
        LiH 1.75: Li 0 0 0; H 0 0 1.75
        LiH 1.85: Li 0 0 0; H 0 0 1.85
        LiH 1.95: Li 0 0 0; H 0 0 1.95
        LiH 2.05: Li 0 0 0; H 0 0 2.05
        LiH 2.15: Li 0 0 0; H 0 0 2.15
        LiH 2.25: Li 0 0 0; H 0 0 2.25
        LiH 2.45: Li 0 0 0; H 0 0 2.45
        LiH 2.55: Li 0 0 0; H 0 0 2.55
        LiH 2.65: Li 0 0 0; H 0 0 2.65
        LiH 2.75: Li 0 0 0; H 0 0 2.75
        LiH 2.85: Li 0 0 0; H 0 0 2.85
        LiH 2.95: Li 0 0 0; H 0 0 2.95
        LiH 3.05: Li 0 0 0; H 0 0 3.05
        LiH 3.15: Li 0 0 0; H 0 0 3.15
        LiH 3.25: Li 0 0 0; H 0 0 3.25
        LiH 3.35: Li 0 0 0; H 0 0 3.35
        LiH 3.45: Li 0 0 0; H 0 0 3.45
        LiH 3.55: Li 0 0 0; H 0 0 3.55
      test_episodes:
      - 1
      - 10
      - 100
    max_gates: 20
    threshold: 0.0016
    gamma: 0.88
    cobyla_iterations: 100
    paper_layers: 3
    coupling: all
    directed: false
    entangler: cx
noise_models: {}
agent_settings:
  ppo:
    width: 128
    layers: 2
    learning_rate: 0.001
    environments: 128
    rollout_steps: 32
    entropy_weight: 0.01
    value_weight: 0.5
    max_gradient_norm: 0.5
    epochs: 3
    batch_size: 1024
    gae_lambda: 0.95
    clip: 0.2
  ppo-wide:
    base: ppo
    width: 256
  ppo-deep:
    base: ppo
    layers: 3
    batch_size: 512
    entropy_weight: 0.02
  anneal-cool:
    base: anneal
    hot: 0.3
  evolve:
    population: 2
    blocks: 0.8
    dressing: 0.6
  mcts:
    rounds: 20
    rollout: 0
    exploration: 0.3
    gate_cost: 0.02
  replay:
    search_steps: 500
    judges: 100
  random: {}
  anneal:
    gate_cost: 0.1
    hot: 1.0
    cold: 0.3
    cycle: 20000
  disentangle:
    weight: 48.0
    decay: 0.8
    reach: 2
    temperature: 0.3
leave_out:
  ppo:
  - stabilizer5
  - maxcut8-family
  ppo-wide:
  - stabilizer4
  - maxcut8-family
  - vqsd2-family
  - lih4-family
  ppo-deep:
  - stabilizer4
  - stabilizer5
  - vqsd2-family
  - lih4-family
  anneal-cool:
  - stabilizer4
  - stabilizer5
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
