description: Chapter 6's ablations on one fold (Figures 6.11 and 6.12), with a small
  search. Half a core-hour.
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
- name: pairwise-pareto
  learner: pairwise-pareto
  params: {optimizer: soap, epochs: 3, batch_size: 64, units: 48, norm: layer-after}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    optimality_weight: {low: 0.5, high: 2.0, log: true}
    norm_weight: {low: 1.0e-05, high: 0.01, log: true}
- name: pairwise-pareto-mds
  learner: pairwise-pareto
  params: {optimizer: soap, epochs: 3, batch_size: 64, units: 48, norm: layer-after}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    optimality_weight: {low: 0.5, high: 2.0, log: true}
    norm_weight: {low: 1.0e-05, high: 0.01, log: true}
    mds_weight: {low: 0.001, high: 1.0, log: true}
- name: pairwise-pareto-hinge
  learner: pairwise-pareto
  params: {optimizer: soap, epochs: 3, batch_size: 64, units: 48, norm: layer-after,
    surrogate: hinge}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    optimality_weight: {low: 0.5, high: 2.0, log: true}
    norm_weight: {low: 1.0e-05, high: 0.01, log: true}
- name: pairwise-pareto-3d
  learner: pairwise-pareto
  params: {optimizer: soap, epochs: 3, batch_size: 64, units: 48, norm: layer-after,
    dimensions: 3}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    optimality_weight: {low: 0.5, high: 2.0, log: true}
    norm_weight: {low: 1.0e-05, high: 0.01, log: true}
- name: pareto
  learner: pareto
  params: {optimizer: soap, epochs: 4}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    optimality_weight: {low: 0.5, high: 2.0, log: true}
    norm_weight: {low: 1.0e-05, high: 0.01, log: true}
- name: pareto-mds
  learner: pareto
  params: {optimizer: soap, epochs: 4}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    optimality_weight: {low: 0.5, high: 2.0, log: true}
    norm_weight: {low: 1.0e-05, high: 0.01, log: true}
    mds_weight: {low: 0.001, high: 1.0, log: true}
- name: pareto-hinge
  learner: pareto
  params: {optimizer: soap, epochs: 4, surrogate: hinge}
  space:
    learning_rate: {low: 0.02, high: 0.06, log: true}
    optimality_weight: {low: 0.5, high: 2.0, log: true}
    norm_weight: {low: 1.0e-05, high: 0.01, log: true}
folds: 1
trials: 5
seed: 0
metric: null
metrics: []
threshold_metric: null
search: {splits: null, validation: null, start_from_defaults: false, initial: 4, design: sobol,
  acquisition: ei, prune: true, shared: true, ensemble: false}
time_budget: null
time_limit: null
keep: []
compare:
  MDS term:
  - [pairwise-pareto, pairwise-pareto-mds]
  - [pareto, pareto-mds]
  Hinge or softplus:
  - [pairwise-pareto-hinge, pairwise-pareto]
  - [pareto-hinge, pareto]
  Embedding dimension:
  - [pairwise-pareto, pairwise-pareto-3d]
against: null
fit_all: false
