description: Both Pareto-front sets at full size (Table A.7), with a small search.
  Under a core-hour.
datasets:
- {name: pareto-2d, dataset: pareto-2d}
- {name: pareto-5d, dataset: pareto-5d}
learners:
- name: dominance-net
  params: {epochs: 5}
  space:
    learning_rate: {low: 0.01, high: 0.05, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: dominance-net
- name: relation-net
  params: {epochs: 2, batch_size: 32, units: 16}
  space:
    learning_rate: {low: 0.01, high: 0.05, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: relation-net
- name: set-attention
  params: {epochs: 4, batch_size: 32, head_units: 8}
  space:
    learning_rate: {low: 0.01, high: 0.05, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: set-attention
- name: boosted-trees
  params: {trees: 100, learning_rate: 0.2}
  space:
    leaves: {low: 8.0, high: 64.0, log: true}
    penalty: {low: 0.1, high: 100.0, log: true}
  learner: boosted-trees
- name: feta-net
  params: {optimizer: soap, decision: threshold, epochs: 5, batch_size: 32, units: 24,
    activation: relu}
  space:
    learning_rate: {low: 0.01, high: 0.05, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: feta-net
- name: fate-net
  params: {optimizer: soap, decision: threshold, epochs: 15}
  space:
    learning_rate: {low: 0.01, high: 0.05, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: fate-net
- name: feta-linear
  params: {epochs: 4, decision: threshold}
  learner: feta-linear
- name: sda
  params: {optimizer: soap, decision: threshold, epochs: 10, batch_size: 32}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: sda
- name: ranknet
  params: {optimizer: soap, decision: threshold, epochs: 5}
  space:
    learning_rate: {low: 0.01, high: 0.05, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: ranknet
- name: pairwise-svm
  params: {decision: threshold}
  learner: pairwise-svm
- name: gen-linear
  params: {decision: threshold}
  learner: gen-linear
- {name: all-positive, learner: all-positive}
folds: 5
trials: 6
seed: 0
metric: null
threshold_metric: null
search: {splits: null, validation: null, start_from_defaults: true, initial: 4, design: sobol,
  acquisition: ei, prune: true, shared: true}
time_limit: null
keep: []
compare: {}
