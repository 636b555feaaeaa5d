# A policy trained on small molecules, against greedy rules on problems that it never saw.
name: growth
demonstration: false
suites: [search]
seeds: [0, 1, 2, 3, 4]
tasks: [growth]
agents: [ppo, greedy, random, grow]
steps: 200000
agent_settings:
  ppo: {width: 64, gamma: 0.97, rollout_steps: 64, batch_size: 256}
  greedy: {offset: [1.0e-4, 3.0e-3], foresight: [1, 2, 4]}
