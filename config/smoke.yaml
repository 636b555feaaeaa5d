# Every stage once, on budgets that only prove that it runs.
name: smoke
seeds: [0]
agents: [ppo, ddqn, random]
tasks: [vqc3, h2]
steps: 400
