description: Other packages on the arena's splits. See benchmarks/peers.py for what
  to install.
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
- {name: mq2008, dataset: mq2008}
- {name: yoochoose, dataset: yoochoose}
- {name: pabulib, dataset: pabulib}
learners:
- {name: choice-learn-rumnet, learner: '../../examples/peers/choice_learn_models.py:RUMnet'}
- {name: choice-learn-reslogit, learner: '../../examples/peers/choice_learn_models.py:ResLogit'}
- {name: rumboost, learner: '../../examples/peers/rumboost_model.py:RUMBoost'}
- {name: lightgbm, learner: '../../examples/peers/plain_models.py:PlainLightGBM'}
- {name: item-logistic, learner: '../../examples/peers/plain_models.py:ItemLogistic'}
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
against: auto
fit_all: false
