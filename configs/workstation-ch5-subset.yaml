# Every learner decides by the thesis's plain F1 threshold.
# Epochs, shapes and ranges were chosen on validation data of seed 100.
description: Both Pareto-front sets at full size (Table A.7), with a small search. Under a core-hour.
datasets: [pareto-2d, pareto-5d]
learners:
  - name: dominance-net
    params: {<<: &plain {decision: threshold}, epochs: 5}
    space: &training
      learning_rate: {low: 0.01, high: 0.05, log: true}
      weight_decay: &decay {low: 0.003, high: 0.3, log: true}
  - {name: relation-net, params: {<<: *plain, epochs: 2, batch_size: 32, units: 16}, space: *training}
  - {name: set-attention, params: {<<: *plain, epochs: 4, batch_size: 32, head_units: 8}, space: *training}
  - {name: boosted-trees, params: {<<: *plain, trees: 100, learning_rate: 0.2}, space: {leaves: {low: 8, high: 64, log: true}, penalty: {low: 0.1, high: 100, log: true}}}
  - name: feta-net
    params: {<<: &thesis {<<: *plain, optimizer: soap}, epochs: 5, batch_size: 32, units: 24, activation: relu}
    space: *training
  - {name: fate-net, params: {<<: *thesis, epochs: 15}, space: *training}
  - {name: feta-linear, params: {<<: *plain, epochs: 4}}
  - {name: sda, params: {<<: *thesis, epochs: 25, batch_size: 32}, space: {learning_rate: {low: 0.02, high: 0.06, log: true}, weight_decay: *decay}}
  - {name: ranknet, params: {<<: *thesis, epochs: 5}, space: *training}
  - {name: pairwise-svm, params: *plain}
  - {name: gen-linear, params: *plain}
  - all-positive
folds: 5
trials: 6
search: {shared: true, initial: 4}
keep: []
