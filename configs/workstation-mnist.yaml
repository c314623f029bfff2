description: The four MNIST sets on one fold, with a small search. Needs the data.
datasets:
  - {name: mnist-mode, test_tasks: 20000}
  - {name: mnist-unique, test_tasks: 20000}
  - {name: mnist-mode-singleton, test_tasks: 20000}
  - {name: mnist-unique-singleton, test_tasks: 20000}
learners:
  - name: relation-net
    params: &short {optimizer: soap, epochs: 8}
    space: &training
      learning_rate: {low: 0.003, high: 0.03, log: true}
      weight_decay: {low: 0.003, high: 0.3, log: true}
  - {name: set-attention, params: *short, space: *training}
  - {name: dominance-net, params: *short, space: *training}
  - {name: feta-net, params: *short, space: *training}
  - {name: fate-net, params: *short, space: *training}
  - {name: feta-linear, params: {epochs: 8}}
  - {name: sda, params: *short, space: *training}
  - {name: ranknet, params: *short, space: *training}
  - {name: pairwise-svm, trials: 3}
  - {name: gen-linear, trials: 3}
  - all-positive
  - {name: mnl, trials: 3}
  - {name: nested-logit, trials: 3}
  - {name: generalized-nested-logit, trials: 3}
  - {name: mixed-logit, trials: 3}
folds: 1
trials: 6
search: {initial: 4}
keep: []
