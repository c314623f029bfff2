description: The learners on 18 datasets of real choices, by log-loss. Downloads the data.
datasets:
  # Singleton choice, with attributes
  - lpmc
  - optima
  - swissmetro
  - electricity
  - camera
  - cars-us
  - swiss-route
  - decoy-gambles
  - modecanada
  - choices13k
  # Singleton choice, with item ids only
  - sfwork
  - sfshop
  - hotel
  - ranch-lotteries
  - ranch-population
  # Subset choice
  - mq2008
  - yoochoose
  - pabulib
learners:
  # A linear logit can use a covariate only if it is crossed with the alternatives. It then has so many
  # coefficients that it would overfit, so it gets the penalty that the logit within `auto` has.
  - {name: mnl, params: &logit {cross: true, penalty: 5, errors: never}}
  - {name: nested-logit, params: *logit}
  - {name: generalized-nested-logit, params: *logit}
  - {name: mixed-logit, params: *logit}
  - {name: context-logit, params: {<<: *logit, test: false}}
  - {name: gen-linear, params: {penalty: 5, errors: never}}
  - all-positive
  - pairwise-svm
  - ranknet
  - feta-linear
  - feta-net
  - fate-net
  - sda
  - pareto
  - pairwise-pareto
  - dominance-net
  - boosted-trees
  - relation-net
  - set-attention
  - cdm
  - deep-halo
  - rumnet
  - choice-net
  - auto
  # The baseline, and the five that come closest to `auto`, once more with a search
  - name: mnl-searched
    learner: mnl
    params: {cross: true, errors: never}
    space: {penalty: {low: 1, high: 1000, log: true}, norm: {choices: [l2, l1]}}
    trials: 8
  - {name: relation-net-searched, learner: relation-net, trials: 8}
  - {name: choice-net-searched, learner: choice-net, trials: 8}
  - {name: set-attention-searched, learner: set-attention, trials: 8}
  - {name: boosted-trees-searched, learner: boosted-trees, trials: 8}
  - {name: fate-net-searched, learner: fate-net, trials: 8}
against: mnl
metric: log_loss
folds: 5
trials: 0
search: {splits: 1, ensemble: true}
keep: []
