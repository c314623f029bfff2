description: The learners on 18 datasets of real choices, by log-loss. Downloads the
  data.
datasets:
- {name: lpmc, dataset: lpmc}
- {name: optima, dataset: optima}
- {name: swissmetro, dataset: swissmetro}
- {name: electricity, dataset: electricity}
- {name: camera, dataset: camera}
- {name: cars-us, dataset: cars-us}
- {name: swiss-route, dataset: swiss-route}
- {name: decoy-gambles, dataset: decoy-gambles}
- {name: modecanada, dataset: modecanada}
- {name: choices13k, dataset: choices13k}
- {name: sfwork, dataset: sfwork}
- {name: sfshop, dataset: sfshop}
- {name: hotel, dataset: hotel}
- {name: ranch-lotteries, dataset: ranch-lotteries}
- {name: ranch-population, dataset: ranch-population}
- {name: mq2008, dataset: mq2008}
- {name: yoochoose, dataset: yoochoose}
- {name: pabulib, dataset: pabulib}
learners:
- name: twin-plain
  learner: choice-net
  params: {bins: 8, constants: true, batch_size: 96, steps: 250, learning_rate: 0.03,
    max_epochs: 250, context: false, tastes: 0}
  trials: 0
- name: twin-context
  learner: choice-net
  params: {bins: 8, constants: true, batch_size: 96, steps: 250, learning_rate: 0.03,
    max_epochs: 250, context: true, tastes: 0}
  trials: 0
- name: twin-tastes
  learner: choice-net
  params: {bins: 8, constants: true, batch_size: 96, steps: 250, learning_rate: 0.03,
    max_epochs: 250, context: false, tastes: 32}
  trials: 0
folds: 5
trials: 0
seed: 0
metric: log_loss
metrics: []
threshold_metric: null
search: {splits: null, validation: null, start_from_defaults: true, initial: 8, design: sobol,
  acquisition: ei, prune: true, shared: false, ensemble: false}
time_budget: null
time_limit: null
keep: []
compare: {}
against: mnl
fit_all: false
