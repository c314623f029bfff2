description: ZDT6 with eight times the epochs of workstation-ch6, and no search. A
  third of a core-hour.
datasets:
- {name: zdt6, dataset: zdt6}
learners:
- name: pairwise-pareto
  learner: pairwise-pareto
  params: {optimizer: soap, epochs: 40, batch_size: 128, layers: 3, units: 32, learning_rate: 0.02,
    weight_decay: 0.001, norm: layer-after}
- name: pareto
  learner: pareto
  params: {optimizer: soap, epochs: 40, batch_size: 128, layers: 3, units: 32, learning_rate: 0.02,
    weight_decay: 0.001}
- name: feta-net
  learner: feta-net
  params: {optimizer: soap, epochs: 40, batch_size: 128, layers: 3, units: 32, learning_rate: 0.02,
    weight_decay: 0.001}
- name: fate-net
  learner: fate-net
  params: {optimizer: soap, epochs: 40, batch_size: 128, layers: 3, units: 32, learning_rate: 0.02,
    weight_decay: 0.001}
folds: 5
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
