# As workstation-ch6, with shorter fits. Every variant has a search of its own, which does not start from the defaults.
description: Chapter 6's ablations on one fold (Figures 6.11 and 6.12), with a small search. Half a core-hour.
extends: workstation-ch6
learners:
  - name: pairwise-pareto
    params: &pairwise {optimizer: soap, epochs: 3, batch_size: 64, units: 48, norm: layer-after}
    space: &without_mds
      learning_rate: {low: 0.02, high: 0.06, log: true}
      optimality_weight: {low: 0.5, high: 2, log: true}
      norm_weight: {low: 1.0e-5, high: 0.01, log: true}
  - name: pairwise-pareto-mds
    learner: pairwise-pareto
    params: *pairwise
    space: &with_mds {<<: *without_mds, mds_weight: {low: 0.001, high: 1, log: true}}
  - {name: pairwise-pareto-hinge, learner: pairwise-pareto, params: {<<: *pairwise, surrogate: hinge}, space: *without_mds}
  - {name: pairwise-pareto-3d, learner: pairwise-pareto, params: {<<: *pairwise, dimensions: 3}, space: *without_mds}
  - {name: pareto, params: &pareto {optimizer: soap, epochs: 4}, space: *without_mds}
  - {name: pareto-mds, learner: pareto, params: *pareto, space: *with_mds}
  - {name: pareto-hinge, learner: pareto, params: {<<: *pareto, surrogate: hinge}, space: *without_mds}
folds: 1
trials: 5
search: {shared: true, initial: 4, start_from_defaults: false}
compare:
  MDS term: [[pairwise-pareto, pairwise-pareto-mds], [pareto, pareto-mds]]
  Hinge or softplus: [[pairwise-pareto-hinge, pairwise-pareto], [pareto-hinge, pareto]]
  Embedding dimension: [[pairwise-pareto, pairwise-pareto-3d]]
