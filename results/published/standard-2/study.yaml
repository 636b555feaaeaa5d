format_version: 2
seeds:
- 0
- 1
- 2
- 3
- 4
- 5
- 6
- 7
- 8
- 9
max_seeds: {}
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
- crlqas
- tensorrl
- gqe
- dqas
- evolve
- mcts
- anneal
- anneal-plain
- grow
- random
- ddqn-warm
- dqn-fan
- ddqn-fan
- dueling-dqn-fan
- dqn-per-fan
- dqn-rank-fan
- a2c-fan
- a3c-fan
- ppo-fan
- tppo-fan
- random-fan
tasks:
- ghz3
- vqsd2
- vqc3
- h2
- beh2-bohr
- h2o-bohr
- lih6
- h3-ion
- h2-631g
- lih-tapered
- hf-tapered
noise:
  h2:
  - none
  - paper
  beh2-bohr:
  - none
  - paper
  h2o-bohr:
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
environment_by_task:
  lih6:
    curriculum:
      thresholds:
        '0': 0.011
        '1200': 0.0016
task_settings:
  ghz3:
    version: 2
    kind: ghz
    qubits: 3
    unit: angstrom
    charge: 0
    basis: sto-3g
    frozen_core: true
    mapping: jordan-wigner
    taper: none
    max_gates: 12
    threshold: 0.02
    gamma: 0.88
    cobyla_iterations: 500
    paper_layers: 3
    coupling: all
    directed: false
    entangler: cx
  vqsd2:
    version: 2
    kind: random-density-matrix
    qubits: 2
    unit: angstrom
    charge: 0
    basis: sto-3g
    frozen_core: true
    mapping: jordan-wigner
    taper: none
    threshold: 0.05
    gamma: 0.88
    cobyla_iterations: 500
    paper_layers: 4
    coupling: all
    directed: false
    entangler: cx
  vqc3:
    version: 2
    kind: clusters
    qubits: 3
    unit: angstrom
    charge: 0
    basis: sto-3g
    frozen_core: true
    mapping: jordan-wigner
    taper: none
    max_gates: 25
    threshold: 0.2
    gamma: 0.81
    cobyla_iterations: 1000
    paper_layers: 3
    coupling: all
    directed: false
    entangler: cx
  h2:
    version: 2
    kind: molecule
    geometry: H 0 0 0; H 0 0 0.742
    unit: angstrom
    charge: 0
    basis: sto-3g
    frozen_core: true
    active_electrons: 2
    active_orbitals: 2
    mapping: jordan-wigner
    taper: none
    threshold: 0.0016
    gamma: 0.88
    cobyla_iterations: 100
    paper_layers: 3
    coupling: all
    directed: false
    entangler: cx
  beh2-bohr:
    version: 2
    kind: molecule
    geometry: H 0 0 -1.33; Be 0 0 0; H 0 0 1.33
    unit: bohr
    charge: 0
    basis: sto-3g
    frozen_core: true
    active_electrons: 4
    active_orbitals: 3
    mapping: jordan-wigner
    taper: none
    threshold: 0.0016
    gamma: 0.93
    cobyla_iterations: 200
    paper_layers: 4
    coupling: all
    directed: false
    entangler: cx
  h2o-bohr:
    version: 2
    kind: molecule
    geometry: H -0.021 -0.002 0; O 0.835 0.452 0; H 1.477 -0.273 0
    unit: bohr
    charge: 0
    basis: sto-3g
    frozen_core: true
    active_electrons: 4
    active_orbitals: 4
    mapping: jordan-wigner
    taper: none
    threshold: 0.0016
    gamma: 0.98
    cobyla_iterations: 500
    paper_layers: 5
    coupling: all
    directed: false
    entangler: cx
  lih6:
    version: 2
    kind: molecule
    geometry: Li 0 0 0; H 0 0 2.2
    unit: angstrom
    charge: 0
    basis: sto-3g
    frozen_core: true
    active_electrons: 2
    active_orbitals:
    - 1
    - 2
    - 5
    mapping: jordan-wigner
    taper: none
    threshold: 0.0016
    gamma: 0.93
    cobyla_iterations: 200
    paper_layers: 4
    coupling: all
    directed: false
    entangler: cx
  h3-ion:
    version: 2
    kind: molecule
    geometry: H 0 0 0; H 0 0 0.874; H 0 0.7569062 0.437
    unit: angstrom
    charge: 1
    min_fidelity: 0.9
    basis: sto-3g
    frozen_core: true
    orbitals: hartree-fock
    symmetry: true
    mapping: jordan-wigner
    taper: none
    threshold: 0.0016
    cobyla_iterations: 500
    paper_layers: 5
    coupling: all
    directed: false
    entangler: cx
  h2-631g:
    version: 2
    kind: molecule
    geometry: H 0 0 0; H 0 0 0.742
    unit: angstrom
    charge: 0
    min_fidelity: 0.9
    basis: 6-31g
    frozen_core: true
    orbitals: hartree-fock
    symmetry: true
    mapping: parity
    taper: full
    threshold: 0.0016
    cobyla_iterations: 500
    paper_layers: 5
    coupling: all
    directed: false
    entangler: cx
  lih-tapered:
    version: 2
    kind: molecule
    geometry: Li 0 0 0; H 0 0 1.595
    unit: angstrom
    charge: 0
    min_fidelity: 0.9
    basis: sto-3g
    frozen_core: true
    orbitals: hartree-fock
    symmetry: true
    mapping: parity
    taper: full
    threshold: 0.0016
    cobyla_iterations: 500
    paper_layers: 5
    coupling: all
    directed: false
    entangler: cx
  hf-tapered:
    version: 2
    kind: molecule
    geometry: F 0 0 0; H 0 0 0.917
    unit: angstrom
    charge: 0
    min_fidelity: 0.9
    basis: sto-3g
    frozen_core: true
    orbitals: hartree-fock
    symmetry: true
    mapping: parity
    taper: full
    threshold: 0.0016
    cobyla_iterations: 500
    paper_layers: 5
    coupling: all
    directed: false
    entangler: cx
noise_models: {}
agent_settings:
  dqn:
    width: 128
    layers: 2
    learning_rate: 0.003
    environments: 16
    batch_size: 64
    buffer_size: 20000
    learning_starts: 256
    update_every: 8
    target_sync_every: 200
    n_step: 3
    final_epsilon: 0.05
    exploration_fraction: 0.25
  ddqn:
    width: 128
    layers: 2
    learning_rate: 0.001
    environments: 16
    batch_size: 64
    buffer_size: 20000
    learning_starts: 256
    update_every: 8
    target_sync_every: 200
    n_step: 3
    final_epsilon: 0.05
    exploration_fraction: 0.5
  dueling-dqn:
    width: 128
    layers: 2
    learning_rate: 0.001
    environments: 16
    batch_size: 64
    buffer_size: 20000
    learning_starts: 256
    update_every: 8
    target_sync_every: 200
    n_step: 3
    final_epsilon: 0.05
    exploration_fraction: 0.5
  dqn-per:
    width: 128
    layers: 2
    learning_rate: 0.001
    environments: 16
    batch_size: 64
    buffer_size: 20000
    learning_starts: 256
    update_every: 8
    target_sync_every: 200
    n_step: 3
    final_epsilon: 0.05
    exploration_fraction: 0.25
    alpha: 0.6
    initial_beta: 0.4
  dqn-rank:
    width: 128
    layers: 2
    learning_rate: 0.001
    environments: 16
    batch_size: 64
    buffer_size: 20000
    learning_starts: 256
    update_every: 8
    target_sync_every: 200
    n_step: 3
    final_epsilon: 0.05
    exploration_fraction: 0.25
    alpha: 0.6
    initial_beta: 0.4
  a2c:
    width: 128
    layers: 2
    learning_rate: 0.001
    environments: 8
    rollout_steps: 5
    entropy_weight: 0.01
    value_weight: 0.5
    max_gradient_norm: 0.5
  a3c:
    width: 128
    layers: 2
    learning_rate: 0.001
    environments: 8
    rollout_steps: 5
    entropy_weight: 0.01
    value_weight: 0.5
    max_gradient_norm: 0.5
    workers: 3
  ppo:
    width: 128
    layers: 2
    learning_rate: 0.001
    environments: 16
    rollout_steps: 32
    entropy_weight: 0.01
    value_weight: 0.5
    max_gradient_norm: 0.5
    epochs: 4
    batch_size: 128
    gae_lambda: 0.95
    clip: 0.2
  tppo:
    width: 128
    layers: 2
    learning_rate: 0.0003
    environments: 16
    rollout_steps: 32
    entropy_weight: 0.01
    value_weight: 0.5
    max_gradient_norm: 0.5
    epochs: 4
    batch_size: 128
    gae_lambda: 0.95
    kl_limit: 0.01
    rollback: 5.0
  crlqas:
    width: 128
    layers: 2
    learning_rate: 0.001
    environments: 16
    batch_size: 64
    buffer_size: 20000
    learning_starts: 256
    update_every: 8
    target_sync_every: 200
    n_step: 5
    final_epsilon: 0.05
    exploration_fraction: 0.25
    halting: 0.75
  tensorrl:
    width: 128
    layers: 2
    learning_rate: 0.0003
    environments: 16
    batch_size: 64
    buffer_size: 20000
    learning_starts: 256
    update_every: 8
    target_sync_every: 200
    n_step: 5
    final_epsilon: 0.05
    exploration_fraction: 0.25
    bond: 2
    brick_layers: 1
    episode_share: 0.5
  gqe:
    length: 5.0
    gate_cost: 0.0
    batch_size: 50
    width: 32
    layers: 1
    learning_rate: 0.003
    loss: grpo
    epochs: 1
    spread: 0.3
    fixed_angles: 0
    largest_angle: 0.2
  dqas:
    length: 14.0
    gate_cost: 0.0
    batch_size: 50
    learning_rate: 0.1
    restart_every: 200
    fine_tuned: 4
  evolve:
    population: 128
    blocks: 0.75
    dressing: 0.25
  mcts:
    rounds: 100
    rollout: 5
    exploration: 0.3
    gate_cost: 0.02
  anneal:
    gate_cost: 0.05
    hot: 1.0
    cold: 0.3
    cycle: 5000
  anneal-plain:
    base: anneal
    fan: false
    gate_cost: 0.05
    cycle: 20000
  grow:
    max_gates: 3000
    width: 8
    restarts: 0.05
    temperature: 0.02
  dqn-fan:
    base: dqn
    environment:
      gate_set: &id001
      - task
      - fan
    learning_rate: 0.003
    exploration_fraction: 0.25
  ddqn-fan:
    base: ddqn
    environment:
      gate_set: *id001
    learning_rate: 0.003
    exploration_fraction: 0.5
  dueling-dqn-fan:
    base: dueling-dqn
    environment:
      gate_set: *id001
    learning_rate: 0.001
    exploration_fraction: 0.5
  dqn-per-fan:
    base: dqn-per
    environment:
      gate_set: *id001
    learning_rate: 0.0003
    exploration_fraction: 0.25
  dqn-rank-fan:
    base: dqn-rank
    environment:
      gate_set: *id001
    learning_rate: 0.003
    exploration_fraction: 0.5
  a2c-fan:
    base: a2c
    environment:
      gate_set: *id001
    learning_rate: 0.003
    entropy_weight: 0.03
  a3c-fan:
    base: a3c
    environment:
      gate_set: *id001
    learning_rate: 0.0003
    entropy_weight: 0.03
  ppo-fan:
    base: ppo
    environment:
      gate_set: *id001
    learning_rate: 0.0003
    entropy_weight: 0.01
  tppo-fan:
    base: tppo
    environment:
      gate_set: *id001
    learning_rate: 0.0003
    entropy_weight: 0.01
  random-fan:
    base: random
    environment:
      gate_set: *id001
  ddqn-warm:
    base: ddqn
    environment:
      start: hartree-fock
  random: {}
leave_out:
  '*-fan':
  - default/paper
  - ghz3
  - vqsd2
  - vqc3
  - h2o-bohr
  - h3-ion
  - lih-tapered
  - hf-tapered
  ddqn-warm:
  - default/paper
  - ghz3
  - vqsd2
  - vqc3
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
  highlight:
  - ppo
  - a2c
  - ddqn
  - crlqas
  - tensorrl
  - gqe
  - dqas
  - evolve
  - mcts
  - anneal
  - anneal-plain
  - grow
  - random
