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
- name: mnl
  learner: mnl
  params: {cross: true, penalty: 5, errors: never}
- name: nested-logit
  learner: nested-logit
  params: {cross: true, penalty: 5, errors: never}
- name: generalized-nested-logit
  learner: generalized-nested-logit
  params: {cross: true, penalty: 5, errors: never}
- name: mixed-logit
  learner: mixed-logit
  params: {cross: true, penalty: 5, errors: never}
- name: context-logit
  learner: context-logit
  params: {cross: true, penalty: 5, errors: never, test: false}
- name: gen-linear
  learner: gen-linear
  params: {penalty: 5, errors: never}
- {name: all-positive, learner: all-positive}
- {name: pairwise-svm, learner: pairwise-svm}
- {name: ranknet, learner: ranknet}
- {name: feta-linear, learner: feta-linear}
- {name: feta-net, learner: feta-net}
- {name: fate-net, learner: fate-net}
- {name: sda, learner: sda}
- {name: pareto, learner: pareto}
- {name: pairwise-pareto, learner: pairwise-pareto}
- {name: dominance-net, learner: dominance-net}
- {name: boosted-trees, learner: boosted-trees}
- {name: relation-net, learner: relation-net}
- {name: set-attention, learner: set-attention}
- {name: cdm, learner: cdm}
- {name: deep-halo, learner: deep-halo}
- {name: rumnet, learner: rumnet}
- {name: choice-net, learner: choice-net}
- {name: auto, learner: auto}
- name: mnl-searched
  learner: mnl
  params: {cross: true, errors: never}
  space:
    penalty: {low: 1.0, high: 1000.0, log: true}
    norm:
      choices: [l2, l1]
  trials: 8
- {name: relation-net-searched, learner: relation-net, trials: 8}
- {name: choice-net-searched, learner: choice-net, trials: 8}
- {name: set-attention-searched, learner: set-attention, trials: 8}
- {name: boosted-trees-searched, learner: boosted-trees, trials: 8}
- {name: fate-net-searched, learner: fate-net, trials: 8}
folds: 5
trials: 0
seed: 0
metric: log_loss
metrics: []
threshold_metric: null
search: {splits: 1, validation: null, start_from_defaults: true, initial: 8, design: sobol,
  acquisition: ei, prune: true, shared: false, ensemble: true}
time_budget: null
time_limit: null
keep: []
compare: {}
against: mnl
fit_all: false
