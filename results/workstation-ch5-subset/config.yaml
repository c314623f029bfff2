description: Both Pareto-front sets at full size (Table A.7), with a small search.
  Under a core-hour.
datasets:
- {name: pareto-2d, dataset: pareto-2d}
- {name: pareto-5d, dataset: pareto-5d}
learners:
- name: dominance-net
  learner: dominance-net
  params: {decision: threshold, epochs: 5}
  space:
    learning_rate: {low: 0.01, high: 0.05, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: relation-net
  learner: relation-net
  params: {decision: threshold, epochs: 2, batch_size: 32, units: 16}
  space:
    learning_rate: {low: 0.01, high: 0.05, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: set-attention
  learner: set-attention
  params: {decision: threshold, epochs: 4, batch_size: 32, head_units: 8}
  space:
    learning_rate: {low: 0.01, high: 0.05, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: boosted-trees
  learner: boosted-trees
  params: {decision: threshold, trees: 100, learning_rate: 0.2}
  space:
    leaves: {low: 8.0, high: 64.0, log: true}
    penalty: {low: 0.1, high: 100.0, log: true}
- name: feta-net
  learner: feta-net
  params: {decision: threshold, optimizer: soap, epochs: 5, batch_size: 32, units: 24,
    activation: relu}
  space:
    learning_rate: {low: 0.01, high: 0.05, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: fate-net
  learner: fate-net
  params: {decision: threshold, optimizer: soap, epochs: 15}
  space:
    learning_rate: {low: 0.01, high: 0.05, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: feta-linear
  learner: feta-linear
  params: {decision: threshold, epochs: 4}
- name: sda
  learner: sda
  params: {decision: threshold, optimizer: soap, epochs: 25, batch_size: 32}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: ranknet
  learner: ranknet
  params: {decision: threshold, optimizer: soap, epochs: 5}
  space:
    learning_rate: {low: 0.01, high: 0.05, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: pairwise-svm
  learner: pairwise-svm
  params: {decision: threshold}
- name: gen-linear
  learner: gen-linear
  params: {decision: threshold}
- {name: all-positive, learner: all-positive}
folds: 5
trials: 6
seed: 0
metric: null
metrics: []
threshold_metric: null
search: {splits: null, validation: null, start_from_defaults: true, initial: 4, design: sobol,
  acquisition: ei, prune: true, shared: true, ensemble: false}
time_budget: null
time_limit: null
keep: []
compare: {}
against: null
fit_all: false
