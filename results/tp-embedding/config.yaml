description: The learned Pareto embedding of TP beside its true objectives (Figure
  6.2), in a minute.
datasets:
- {name: tp, dataset: tp}
learners:
- {name: pareto, learner: pareto}
- {name: pairwise-pareto, learner: pairwise-pareto}
folds: 1
trials: 0
seed: 0
metric: null
metrics: []
threshold_metric: null
search: {splits: null, validation: null, start_from_defaults: true, initial: 8, design: sobol,
  acquisition: ei, prune: true, shared: false, ensemble: false}
time_budget: null
time_limit: null
keep: [models, embeddings]
compare: {}
against: null
fit_all: false
