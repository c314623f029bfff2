description: What dominance-net owes to its likelihood, its feature embedding and
  its optimiser.
datasets:
- {name: dtlz1, dataset: dtlz1}
- {name: dtlz2, dataset: dtlz2}
- {name: zdt4, dataset: zdt4}
learners:
- name: no-embedding
  learner: dominance-net
  params: {bins: 0}
- name: adamw
  learner: dominance-net
  params: {optimizer: adamw}
- name: surrogate
  learner: pareto
  params: {dimensions: 12, activation: silu, norm: none, output: linear, bins: 480,
    optimizer: soap, learning_rate: 0.006, weight_decay: 0.1}
- {name: dominance-net, learner: dominance-net}
folds: 1
trials: 0
seed: 0
metric: null
metrics: []
threshold_metric: null
search: {splits: null, validation: null, start_from_defaults: true, initial: 8, design: sobol,
  acquisition: ei, prune: true, shared: false, ensemble: false}
time_budget: null
time_limit: null
keep: []
compare: {}
against: null
fit_all: false
