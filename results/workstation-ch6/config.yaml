description: Chapter 6 at full size (Tables 6.4 and 6.5), with a small search. Under
  three core-hours.
datasets:
- {name: tp, dataset: tp}
- {name: zdt1, dataset: zdt1}
- {name: zdt2, dataset: zdt2}
- {name: zdt3, dataset: zdt3}
- {name: zdt4, dataset: zdt4}
- {name: zdt5, dataset: zdt5}
- {name: zdt6, dataset: zdt6}
- {name: dtlz1, dataset: dtlz1}
- {name: dtlz2, dataset: dtlz2}
- {name: dtlz3, dataset: dtlz3}
- {name: dtlz4, dataset: dtlz4}
- {name: dtlz5, dataset: dtlz5}
- {name: dtlz6, dataset: dtlz6}
- {name: dtlz7, dataset: dtlz7}
learners:
- name: dominance-net
  learner: dominance-net
  params: {epochs: 6}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.001, high: 0.1, log: true}
    bins:
      choices: [null, 0, 32, 256]
- name: pairwise-pareto
  learner: pairwise-pareto
  params: {optimizer: soap, epochs: 5, batch_size: 64, units: 48, norm: layer-after}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    weight_decay: {low: 0.001, high: 0.1, log: true}
    optimality_weight: {low: 0.3, high: 2.0, log: true}
    norm_weight: {low: 1.0e-05, high: 0.01, log: true}
- name: pareto
  learner: pareto
  params: {optimizer: soap, epochs: 6}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    weight_decay: {low: 0.001, high: 0.1, log: true}
    optimality_weight: {low: 0.3, high: 2.0, log: true}
    norm_weight: {low: 1.0e-05, high: 0.01, log: true}
- name: feta-net
  learner: feta-net
  params: {optimizer: soap, epochs: 5}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    weight_decay: {low: 0.001, high: 0.1, log: true}
    activation:
      choices: [silu, relu]
- name: fate-net
  learner: fate-net
  params: {optimizer: soap, epochs: 6}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    weight_decay: {low: 0.001, high: 0.1, log: true}
    activation:
      choices: [silu, relu]
    layers: {low: 2.0, high: 4.0}
- name: ranknet
  learner: ranknet
  params: {optimizer: soap, epochs: 6}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    weight_decay: {low: 0.001, high: 0.1, log: true}
    activation:
      choices: [silu, relu]
    layers: {low: 2.0, high: 4.0}
- {name: pairwise-svm, learner: pairwise-svm}
- name: pairwise-pareto-equipped
  learner: pairwise-pareto
  params: {optimizer: soap, epochs: 5, batch_size: 64, units: 48, norm: layer-after,
    dimensions: 12}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.001, high: 0.1, log: true}
    optimality_weight: {low: 0.3, high: 2.0, log: true}
    norm_weight: {low: 1.0e-05, high: 0.01, log: true}
    bins:
      choices: [480, 32, 256]
- name: pareto-equipped
  learner: pareto
  params: {optimizer: soap, epochs: 6, dimensions: 12}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.001, high: 0.1, log: true}
    optimality_weight: {low: 0.3, high: 2.0, log: true}
    norm_weight: {low: 1.0e-05, high: 0.01, log: true}
    bins:
      choices: [480, 32, 256]
- name: feta-net-equipped
  learner: feta-net
  params: {optimizer: soap, epochs: 5}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.001, high: 0.1, log: true}
    activation:
      choices: [silu, relu]
    bins:
      choices: [480, 32, 256]
- name: fate-net-equipped
  learner: fate-net
  params: {optimizer: soap, epochs: 6}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.001, high: 0.1, log: true}
    activation:
      choices: [silu, relu]
    layers: {low: 2.0, high: 4.0}
    bins:
      choices: [480, 32, 256]
- name: ranknet-equipped
  learner: ranknet
  params: {optimizer: soap, epochs: 6}
  space:
    learning_rate: {low: 0.005, high: 0.04, log: true}
    weight_decay: {low: 0.001, high: 0.1, log: true}
    activation:
      choices: [silu, relu]
    layers: {low: 2.0, high: 4.0}
    bins:
      choices: [480, 32, 256]
folds: 5
trials: 8
seed: 0
metric: null
metrics: []
threshold_metric: null
search: {splits: null, validation: null, start_from_defaults: true, initial: 5, design: sobol,
  acquisition: ei, prune: true, shared: true, ensemble: false}
time_budget: null
time_limit: null
keep: []
compare: {}
against: null
fit_all: false
