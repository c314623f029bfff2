description: The four MNIST sets on one fold, with a small search. Needs the data.
datasets:
- {name: mnist-mode, test_tasks: 20000, dataset: mnist-mode}
- {name: mnist-unique, test_tasks: 20000, dataset: mnist-unique}
- {name: mnist-mode-singleton, test_tasks: 20000, dataset: mnist-mode-singleton}
- {name: mnist-unique-singleton, test_tasks: 20000, dataset: mnist-unique-singleton}
learners:
- name: relation-net
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: relation-net
- name: set-attention
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: set-attention
- name: dominance-net
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: dominance-net
- name: feta-net
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: feta-net
- name: fate-net
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: fate-net
- name: feta-linear
  params: {epochs: 8}
  learner: feta-linear
- name: sda
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: sda
- name: ranknet
  params: {optimizer: soap, epochs: 8}
  space:
    learning_rate: {low: 0.003, high: 0.03, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: ranknet
- {name: pairwise-svm, trials: 3, learner: pairwise-svm}
- {name: gen-linear, trials: 3, learner: gen-linear}
- {name: all-positive, learner: all-positive}
- {name: mnl, trials: 3, learner: mnl}
- {name: nested-logit, trials: 3, learner: nested-logit}
- {name: generalized-nested-logit, trials: 3, learner: generalized-nested-logit}
- {name: mixed-logit, trials: 3, learner: mixed-logit}
folds: 1
trials: 6
seed: 0
metric: null
threshold_metric: null
search: {splits: null, validation: null, start_from_defaults: true, initial: 4, design: sobol,
  acquisition: ei, prune: true, shared: false}
time_limit: null
keep: []
compare: {}
