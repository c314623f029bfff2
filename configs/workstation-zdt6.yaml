# Epochs and shapes were chosen for pairwise-pareto, on validation data of seed 100.
description: ZDT6 with eight times the epochs of workstation-ch6, and no search. A third of a core-hour.
datasets: [zdt6]
learners:
  - name: pairwise-pareto
    params:
      <<: &long {optimizer: soap, epochs: 40, batch_size: 128, layers: 3, units: 32, learning_rate: 0.02, weight_decay: 0.001}
      norm: layer-after
  - {name: pareto, params: *long}
  - {name: feta-net, params: *long}
  - {name: fate-net, params: *long}
folds: 5
trials: 0
keep: []
