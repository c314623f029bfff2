# Epochs, shapes and ranges were chosen on validation data of seed 100.
description: Medoid and Hypervolume at full size (Table A.8), with a small search. Half a core-hour.
datasets: [medoid, hypervolume]
learners:
  - name: relation-net
    params: {epochs: 10}
    space: &training
      learning_rate: {low: 0.005, high: 0.04, log: true}
      weight_decay: {low: 0.003, high: 0.3, log: true}
  - {name: set-attention, params: {epochs: 10}, space: *training}
  - {name: boosted-trees, params: {trees: 150, learning_rate: 0.2}, space: {leaves: {low: 8, high: 64, log: true}, penalty: {low: 0.1, high: 100, log: true}}}
  - context-logit
  - {name: feta-net, params: &short {optimizer: soap, epochs: 10}, space: {<<: *training, activation: {choices: [silu, relu]}}}
  - {name: fate-net, params: {optimizer: soap, epochs: 30, set_layers: 3, layers: 3, activation: relu}, space: *training}
  - {name: feta-linear, params: {epochs: 10}}
  - {name: sda, params: *short, space: *training}
  - {name: ranknet, params: *short, space: *training}
  - pairwise-svm
  - mnl
  - nested-logit
  - {name: generalized-nested-logit, trials: 3}
  - mixed-logit
folds: 5
trials: 6
search: {shared: true, initial: 4}
keep: []
