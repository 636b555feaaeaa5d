# Every stage once, on budgets that only prove that it runs.
name: smoke
seeds: [0]
agents: [ppo, ddqn, random]
tasks: [vqc3, h2]
steps: 400

chemistry:
  experiments: [h2]
  seeds: [0]
  definitions:
    h2: {steps: 512, rollouts: 2}

qcb:
  max_n: 2
  per_size: 1

llm:
  tasks: [bernstein_vazirani, clifford]
  max_n: 3
  items: 2
