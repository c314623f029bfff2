description: MQ2008 over its five official folds (Table A.7), with a small search
  in each. Needs the data.
datasets:
- {name: mq2008, dataset: mq2008}
learners:
- name: dominance-net
  learner: dominance-net
  params: {epochs: 8, decision: threshold}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
- name: relation-net
  learner: relation-net
  params: {epochs: 8, decision: threshold}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
- name: set-attention
  learner: set-attention
  params: {epochs: 8, decision: threshold}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
- name: boosted-trees
  learner: boosted-trees
  params: {decision: threshold}
- name: feta-net
  learner: feta-net
  params: {epochs: 8, decision: threshold}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
- name: fate-net
  learner: fate-net
  params: {epochs: 8, decision: threshold}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
- name: feta-linear
  learner: feta-linear
  params: {epochs: 8, decision: threshold}
- name: sda
  learner: sda
  params: {epochs: 8, decision: threshold}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
- name: ranknet
  learner: ranknet
  params: {epochs: 8, decision: threshold}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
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
  acquisition: ei, prune: true, shared: false, ensemble: false}
time_budget: null
time_limit: null
keep: []
compare: {}
against: null
fit_all: false
