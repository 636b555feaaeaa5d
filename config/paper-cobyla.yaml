# The paper's optimiser, on top of its protocol: --configfile config/paper.yaml config/paper-cobyla.yaml
# A run on 8 qubits then takes over a week. docs/workflow.md has the cost.
name: paper-cobyla
environment:
  optimiser: cobyla
