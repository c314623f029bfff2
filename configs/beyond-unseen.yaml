description: Problems of pymoo outside the thesis. Only the first three had a part in choosing dominance-net's defaults.
datasets:
  - {name: kursawe, dataset: pymoo, problem: kursawe}
  - {name: wfg4, dataset: pymoo, problem: wfg4, arguments: &six {n_var: 6, n_obj: 3}}
  - {name: wfg9, dataset: pymoo, problem: wfg9, arguments: *six}
  - {name: welded-beam, dataset: pymoo, problem: welded_beam}
  - {name: carside, dataset: pymoo, problem: carside}
  - {name: wfg5, dataset: pymoo, problem: wfg5, arguments: *six}
  - {name: mw2, dataset: pymoo, problem: mw2}
learners: [dominance-net, pareto]
folds: 1
trials: 0
keep: []
