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
against: mnl
metric: log_loss
folds: 5
trials: 0
keep: []
