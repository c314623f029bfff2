description: Medoid and Hypervolume at full size (Table A.8), with a small search.
  Half a core-hour.
datasets:
- {name: medoid, dataset: medoid}
- {name: hypervolume, dataset: hypervolume}
learners:
- name: relation-net
  learner: relation-net
  params: {epochs: 10}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: set-attention
  learner: set-attention
  params: {epochs: 10}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: boosted-trees
  learner: boosted-trees
  params: {trees: 150, learning_rate: 0.2}
  space:
    leaves: {low: 8.0, high: 64.0, log: true}
    penalty: {low: 0.1, high: 100.0, log: true}
- {name: context-logit, learner: context-logit}
- name: feta-net
  learner: feta-net
  params: {optimizer: soap, epochs: 10}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
    activation:
      choices: [silu, relu]
- name: fate-net
  learner: fate-net
  params: {optimizer: soap, epochs: 30, set_layers: 3, layers: 3, activation: relu}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: feta-linear
  learner: feta-linear
  params: {epochs: 10}
- name: sda
  learner: sda
  params: {optimizer: soap, epochs: 10}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- name: ranknet
  learner: ranknet
  params: {optimizer: soap, epochs: 10}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
- {name: pairwise-svm, learner: pairwise-svm}
- {name: mnl, learner: mnl}
- {name: nested-logit, learner: nested-logit}
- {name: generalized-nested-logit, learner: generalized-nested-logit, trials: 3}
- {name: mixed-logit, learner: mixed-logit}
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
