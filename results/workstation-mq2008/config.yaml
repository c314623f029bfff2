description: MQ2008 over its five official folds (Table A.7), with a small search
  in each. Needs the data.
datasets:
- {name: mq2008, dataset: mq2008}
learners:
- name: dominance-net
  params: {epochs: 8}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
  learner: dominance-net
- name: relation-net
  params: {epochs: 8}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
  learner: relation-net
- name: set-attention
  params: {epochs: 8}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
  learner: set-attention
- {name: boosted-trees, learner: boosted-trees}
- name: feta-net
  params: {epochs: 8, decision: threshold}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
  learner: feta-net
- name: fate-net
  params: {epochs: 8, decision: threshold}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
  learner: fate-net
- name: feta-linear
  params: {epochs: 8, decision: threshold}
  learner: feta-linear
- name: sda
  params: {epochs: 8, decision: threshold}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
  learner: sda
- name: ranknet
  params: {epochs: 8, decision: threshold}
  space:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weight_decay: {low: 0.01, high: 1.0, log: true}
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
  acquisition: ei, prune: true, shared: false}
time_limit: null
keep: []
compare: {}
