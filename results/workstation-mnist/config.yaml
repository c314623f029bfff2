description: The four MNIST sets on one fold, with a small search. Needs the data.
datasets:
- {name: mnist-mode, dataset: mnist-mode, test_tasks: 20000}
- {name: mnist-unique, dataset: mnist-unique, test_tasks: 20000}
- {name: mnist-mode-singleton, dataset: mnist-mode-singleton, test_tasks: 20000}
- {name: mnist-unique-singleton, dataset: mnist-unique-singleton, test_tasks: 20000}
learners:
- name: relation-net
  learner: relation-net
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: set-attention
  learner: set-attention
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: dominance-net
  learner: dominance-net
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: feta-net
  learner: feta-net
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: fate-net
  learner: fate-net
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: feta-linear
  learner: feta-linear
  params: {epochs: 8}
- name: sda
  learner: sda
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: ranknet
  learner: ranknet
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- {name: pairwise-svm, learner: pairwise-svm, trials: 3}
- {name: gen-linear, learner: gen-linear, trials: 3}
- {name: all-positive, learner: all-positive}
- {name: mnl, learner: mnl, trials: 3}
- {name: nested-logit, learner: nested-logit, trials: 3}
- {name: generalized-nested-logit, learner: generalized-nested-logit, trials: 3}
- {name: mixed-logit, learner: mixed-logit, trials: 3}
folds: 1
trials: 6
seed: 0
metric: null
metrics: []
threshold_metric: null
search: {splits: null, validation: null, start_from_defaults: true, initial: 4, design: sobol,
  acquisition: ei, prune: true, shared: false, ensemble: false}
time_budget: null
time_limit: null
keep: []
compare: {}
against: null
fit_all: false
