name: released
suites:
- search
- chemistry
- qcb
- llm
demonstration: true
allow_missing: false
seeds:
- 0
device: auto
checkpoint_seconds: 300.0
cluster:
  gpu_partition: gpu
  cpu_partition: null
  slurm_extra: ''
  minutes:
    default: 20
    h2o: 60
    h2o-bohr: 60
    h4: 60
  memory_mb:
    default: 3000
    h2o: 4000
    h2o-bohr: 4000
    h4: 4000
agents:
- ppo
- random
tasks:
- h2
- vqc3
noise:
  h2:
  - none
steps:
  default: 200
episodes: {}
environment:
  optimiser: bfgs
  optimise_with_noise: null
  reward: auto
  illegal_penalty: 1.0
  observe_angles: false
  proposed_angles: 0
  curriculum:
    kind: auto
    thresholds: {}
    period: 50
    margin: 0.0005
    successes: 25
task_settings:
  h2:
    kind: molecule
    geometry: H 0 0 0; H 0 0 0.742
    unit: angstrom
    charge: 0
    spin: 0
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
  vqc3:
    kind: clusters
    qubits: 3
    unit: angstrom
    charge: 0
    spin: 0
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
noise_models: {}
agent_settings:
  ppo:
    width: 4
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
  random: {}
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
chemistry:
  experiments:
  - h2
  seeds:
  - 0
  definitions:
    paper:
      environment: Dissociation
      options: {}
      rewards:
      - energy_gradient
      - exploration
      - zero
      controls:
      - random
      - compress
      algorithm: ppo
      steps: 4096
      parallel_envs: 4
      gamma: 0.99
      learning_rate: 0.0003
      hyperparameters:
        ppo:
          n_steps: 16
          policy_kwargs:
            optimizer_kwargs:
              eps: 1.0e-05
              fused: true
      resolution: 0.01
      rollouts: 10
      tolerance: 0.02
    h2:
      environment: Dissociation
      options: {}
      rewards:
      - energy_drop
      controls:
      - random
      algorithm: ppo
      steps: 64
      parallel_envs: 2
      gamma: 0.5
      learning_rate: 0.003
      hyperparameters:
        ppo:
          n_steps: 8
          batch_size: 16
          n_epochs: 8
          policy_kwargs:
            log_std_init: -1.5
            optimizer_kwargs:
              eps: 1.0e-05
              fused: true
      resolution: 0.01
      rollouts: 1
      tolerance: 0.02
    lih:
      environment: Dissociation
      options:
        atoms:
        - Li
        - H
      rewards:
      - energy_drop
      controls:
      - random
      algorithm: ppo
      steps: 16384
      parallel_envs: 16
      gamma: 0.5
      learning_rate: 0.003
      hyperparameters:
        ppo:
          n_steps: 32
          batch_size: 256
          n_epochs: 8
          policy_kwargs:
            log_std_init: -1.5
            optimizer_kwargs:
              eps: 1.0e-05
              fused: true
      resolution: 0.01
      rollouts: 10
      tolerance: 0.05
    water:
      environment: GeometryOpt
      options: {}
      rewards:
      - energy_drop
      controls:
      - random
      - bfgs
      algorithm: ppo
      steps: 10240
      parallel_envs: 16
      gamma: 0.3
      learning_rate: 0.003
      hyperparameters:
        ppo:
          n_steps: 32
          batch_size: 256
          n_epochs: 8
          policy_kwargs:
            log_std_init: -1.5
            optimizer_kwargs:
              eps: 1.0e-05
              fused: true
      resolution: 0.02
      rollouts: 10
      tolerance: 0.0016
    builder:
      environment: MoleculeBuilder
      options: {}
      rewards:
      - energy_drop
      controls:
      - random
      algorithm: ppo
      steps: 6144
      parallel_envs: 16
      gamma: 0.9
      learning_rate: 0.003
      hyperparameters:
        ppo:
          n_steps: 16
          batch_size: 128
          n_epochs: 8
          policy_kwargs:
            log_std_init: -1.5
            optimizer_kwargs:
              eps: 1.0e-05
              fused: true
      resolution: 0.02
      rollouts: 10
      tolerance: 0.0016
    builder_lithium:
      environment: MoleculeBuilder
      options:
        geometry: Li 0 0 0
        max_atoms: 2
      rewards:
      - energy_drop
      controls:
      - random
      algorithm: ppo
      steps: 4096
      parallel_envs: 16
      gamma: 0.5
      learning_rate: 0.003
      hyperparameters:
        ppo:
          n_steps: 8
          batch_size: 64
          n_epochs: 8
          policy_kwargs:
            log_std_init: -1.5
            optimizer_kwargs:
              eps: 1.0e-05
              fused: true
      resolution: 0.01
      rollouts: 10
      tolerance: 0.0016
    reaction:
      environment: ReactionExplorer
      options: {}
      rewards:
      - barrier
      controls:
      - random
      algorithm: ppo
      steps: 16384
      parallel_envs: 16
      gamma: 0.9
      learning_rate: 0.003
      hyperparameters:
        ppo:
          n_steps: 32
          batch_size: 256
          n_epochs: 8
          policy_kwargs:
            log_std_init: -1.5
            optimizer_kwargs:
              eps: 1.0e-05
              fused: true
      resolution: 0.02
      rollouts: 10
      tolerance: 0.002
    curriculum:
      environment: Curriculum
      options: {}
      rewards:
      - energy_drop
      controls:
      - random
      algorithm: ppo
      steps: 32768
      parallel_envs: 16
      gamma: 0.3
      learning_rate: 0.003
      hyperparameters:
        ppo:
          n_steps: 32
          batch_size: 256
          n_epochs: 8
          policy_kwargs:
            log_std_init: -1.5
            optimizer_kwargs:
              eps: 1.0e-05
              fused: true
      resolution: 0.02
      rollouts: 10
      tolerance: 0.0016
  checkpoint_seconds: 300
qcb:
  algorithms:
  - oracle/bernstein_vazirani
  max_n: 2
  per_size: 1
  seed: 0
  shards: 1
llm:
  tasks:
  - oracle/bernstein_vazirani
  max_n: 2
  items: 1
  seed: 0
  shots:
  - 1
  samples: 1
  repair_rounds: 0
  models: {}
  controls: true
  pass_at:
  - 1
  - 5
  - 10
  allow_unconfined: false
