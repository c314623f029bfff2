description: Problems of pymoo outside the thesis. Only the first three had a part
  in choosing dominance-net's defaults.
datasets:
- {name: kursawe, dataset: pymoo, problem: kursawe}
- name: wfg4
  dataset: pymoo
  problem: wfg4
  arguments: {n_var: 6, n_obj: 3}
- name: wfg9
  dataset: pymoo
  problem: wfg9
  arguments: {n_var: 6, n_obj: 3}
- {name: welded-beam, dataset: pymoo, problem: welded_beam}
- {name: carside, dataset: pymoo, problem: carside}
- name: wfg5
  dataset: pymoo
  problem: wfg5
  arguments: {n_var: 6, n_obj: 3}
- {name: mw2, dataset: pymoo, problem: mw2}
learners:
- {name: dominance-net, learner: dominance-net}
- {name: pareto, learner: pareto}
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
keep: []
compare: {}
against: null
fit_all: false
