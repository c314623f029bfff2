description: Train on 10 objects and test on 3 to 29 (Figure 5.15), in minutes.
datasets:
- name: medoid
  dataset: medoid
  test_sizes: [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
    22, 23, 24, 25, 26, 27, 28, 29]
  test_tasks: 4000
- name: hypervolume
  dataset: hypervolume
  test_sizes: [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
    22, 23, 24, 25, 26, 27, 28, 29]
  test_tasks: 4000
learners:
- name: feta-net
  learner: feta-net
  params: {epochs: 10}
- name: fate-net
  learner: fate-net
  params: {epochs: 10}
- name: feta-linear
  learner: feta-linear
  params: {epochs: 10}
- name: sda
  learner: sda
  params: {epochs: 10}
- name: ranknet
  learner: ranknet
  params: {epochs: 10}
- {name: pairwise-svm, learner: pairwise-svm}
- {name: mnl, learner: mnl}
- {name: nested-logit, learner: nested-logit, trials: 0}
- {name: generalized-nested-logit, learner: generalized-nested-logit, trials: 0}
- {name: mixed-logit, learner: mixed-logit, trials: 0}
folds: 1
trials: 4
seed: 0
metric: null
metrics: []
threshold_metric: null
search: {splits: null, validation: null, start_from_defaults: true, initial: 8, design: sobol,
  acquisition: ei, prune: true, shared: false, ensemble: false}
time_budget: null
time_limit: null
keep: [models]
compare: {}
against: null
fit_all: false
