description: Medoid and Hypervolume at full size (Table A.8), with a small search.
  Half a core-hour.
datasets:
- {name: medoid, dataset: medoid}
- {name: hypervolume, dataset: hypervolume}
learners:
- name: relation-net
  params: {epochs: 10}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: relation-net
- name: set-attention
  params: {epochs: 10}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: set-attention
- name: boosted-trees
  params: {trees: 150, learning_rate: 0.2}
  space:
    leaves: {low: 8.0, high: 64.0, log: true}
    penalty: {low: 0.1, high: 100.0, log: true}
  learner: boosted-trees
- {name: context-logit, learner: context-logit}
- name: feta-net
  params: {optimizer: soap, epochs: 10}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
    activation:
      choices: [silu, relu]
  learner: feta-net
- name: fate-net
  params: {optimizer: soap, epochs: 30, set_layers: 3, layers: 3, activation: relu}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: fate-net
- name: feta-linear
  params: {epochs: 10}
  learner: feta-linear
- name: sda
  params: {optimizer: soap, epochs: 10}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: sda
- name: ranknet
  params: {optimizer: soap, epochs: 10}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.003, high: 0.3, log: true}
  learner: ranknet
- {name: pairwise-svm, learner: pairwise-svm}
- {name: mnl, learner: mnl}
- {name: nested-logit, learner: nested-logit}
- {name: generalized-nested-logit, trials: 3, learner: generalized-nested-logit}
- {name: mixed-logit, learner: mixed-logit}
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
