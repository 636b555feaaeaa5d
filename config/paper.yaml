# The papers' networks, episodes and seeds, with our optimiser; paper-cobyla.yaml adds theirs.
# The networks need a GPU, and docs/workflow.md has the cost: snakemake --profile slurm --configfile config/paper.yaml
name: paper
demonstration: false
seeds: [0, 1, 2, 3, 4]

tasks: [ghz3, vqsd2, vqc3, vqc3-teacher, h2, lih4, beh2-bohr, beh2, lih6, h2o-bohr, h2o, h4]
noise:
  h2: [none, paper]
  beh2-bohr: [none, paper]
  h2o-bohr: [none, paper]
steps: null
episodes: 10000
environment:  # the paper's, also where a task has other defaults
  reward: auto
  episode_steps: null
  optimise_with_noise: null
  curriculum: {period: 500, margin: 5.0e-4, successes: 25}

agent_settings:
  dqn: &value
    <<: &network {width: 1000, layers: paper, learning_rate: 3.0e-4, environments: 1}
    batch_size: 1000
    buffer_size: 20000
    learning_starts: 1000
    update_every: 1
    target_sync_every: 500
    n_step: 1
    epsilon_decay: 0.99995
  ddqn: *value
  dueling-dqn: *value
  dqn-per: *value
  dqn-rank: *value
  a2c: *network
  a3c: *network
  ppo: &proximal {<<: *network, rollout_steps: 1000, batch_size: 1000}
  tppo: *proximal

cluster:
  minutes: 1440
  memory_mb: 8000

chemistry:
  experiments: [paper, h2, lih, water, builder, builder_lithium, reaction, curriculum]
  seeds: [0, 1, 2, 3, 4, 42] # 42 is the paper's

qcb:
  max_n: null
  per_size: null
  shards: 16

# The talk's one- and five-shot prompts. Add `models` to score more than the controls.
llm:
  max_n: 12
  items: 30
  shots: [1, 5]
