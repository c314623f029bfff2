# Every learner decides by the thesis's plain F1 threshold.
description: MQ2008 over its five official folds (Table A.7), with a small search in each. Needs the data.
datasets: [mq2008]
learners:
  - name: dominance-net
    params: &short {epochs: 8, decision: threshold}
    space: &training
      learning_rate: {low: 0.001, high: 0.03, log: true}
      weight_decay: {low: 0.01, high: 1, log: true}
  - {name: relation-net, params: *short, space: *training}
  - {name: set-attention, params: *short, space: *training}
  - {name: boosted-trees, params: &plain {decision: threshold}}
  - {name: feta-net, params: *short, space: *training}
  - {name: fate-net, params: *short, space: *training}
  - {name: feta-linear, params: *short}
  - {name: sda, params: *short, space: *training}
  - {name: ranknet, params: *short, space: *training}
  - {name: pairwise-svm, params: *plain}
  - {name: gen-linear, params: *plain}
  - all-positive
folds: 5
trials: 6
search: {initial: 4}
keep: []
