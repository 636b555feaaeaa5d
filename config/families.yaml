# A policy trained on a family of problems, against searches and rules on the held-out ones.
# Every agent's settings were chosen on other seeds and other test problems.
name: families
demonstration: false
suites: [search]
seeds: [0, 1, 2, 3, 4]
tasks: [stabilizer4, stabilizer5, maxcut8-family, vqsd2-family, lih4-family]
agents: [ppo, ppo-wide, ppo-deep, random, anneal, anneal-cool, evolve, mcts, replay, disentangle]
leave_out:
  ppo: [stabilizer5, maxcut8-family]
  ppo-wide: [stabilizer4, maxcut8-family, vqsd2-family, lih4-family]
  ppo-deep: [stabilizer4, stabilizer5, vqsd2-family, lih4-family]
  anneal-cool: [stabilizer4, stabilizer5]
steps:
  stabilizer4: 3000000
  stabilizer5: 5000000
  maxcut8-family: 8000000
  vqsd2-family: 2000000
  lih4-family: 1000000
agent_settings:
  ppo: {environments: 128, batch_size: 1024, epochs: 3}
  ppo-wide: {base: ppo, width: 256}
  ppo-deep: {base: ppo, layers: 3, batch_size: 512, entropy_weight: 0.02}
  anneal-cool: {base: anneal, hot: 0.3}
  evolve: {population: 2, blocks: 0.8, dressing: 0.6}
  mcts: {rounds: 20, rollout: 0}
  replay: {search_steps: 500}
