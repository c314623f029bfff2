description: Learning curves of four networks on fresh Unique tasks (Figure 5.13),
  in minutes.
datasets:
- {name: unique-onehot, dataset: unique-onehot, train_tasks: 411658, test_tasks: 10000}
learners:
- name: feta-net
  learner: feta-net
  params: {epochs: 1, batch_size: 1024, holdout: 0.005, validate_every: 4, schedule: constant,
    learning_rate: 0.003, weight_decay: 0, keep: last, layers: 3, units: 32, own_utility: false,
    activation: selu}
- name: sda
  learner: sda
  params: {epochs: 1, batch_size: 1024, holdout: 0.005, validate_every: 4, schedule: constant,
    learning_rate: 0.003, weight_decay: 0, keep: last, weight_layers: 2, weight_units: 34,
    reference_layers: 2, reference_units: 34}
- name: fate-net
  learner: fate-net
  params: {epochs: 1, batch_size: 1024, holdout: 0.005, validate_every: 4, schedule: constant,
    learning_rate: 0.003, weight_decay: 0, keep: last, set_layers: 2, set_units: 17,
    layers: 2, units: 36, activation: selu}
- name: fate-net-large
  learner: fate-net
  params: {epochs: 1, batch_size: 1024, holdout: 0.005, validate_every: 4, schedule: constant,
    learning_rate: 0.003, weight_decay: 0, keep: last, set_layers: 3, set_units: 32,
    layers: 3, units: 32, activation: selu}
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
keep: [models]
compare: {}
against: null
fit_all: false
