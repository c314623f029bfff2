description: Problems of pymoo that had no part in choosing dominance-net's defaults.
datasets:
- {name: kursawe, dataset: pymoo, problem: kursawe}
- {name: welded-beam, dataset: pymoo, problem: welded_beam}
- name: wfg4
  dataset: pymoo
  problem: wfg4
  arguments: {n_var: 6, n_obj: 3}
- name: wfg9
  dataset: pymoo
  problem: wfg9
  arguments: {n_var: 6, n_obj: 3}
learners:
- {name: dominance-net, learner: dominance-net}
- {name: pareto, learner: pareto}
folds: 1
trials: 0
seed: 0
metric: null
threshold_metric: null
search: {splits: null, validation: null, start_from_defaults: true, initial: 8, design: sobol,
  acquisition: ei, prune: true, shared: false}
time_limit: null
keep: [models]
compare: {}
