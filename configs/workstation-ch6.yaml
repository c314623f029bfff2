# Thresholds are tuned for A-mean, the scored metric. Each fit is also scored under the thesis's F1 threshold.
# Epochs, shapes and ranges were chosen on validation data of seed 100.
description: Chapter 6 at full size (Tables 6.4 and 6.5), with a small search. Under three core-hours.
datasets: [tp, zdt1, zdt2, zdt3, zdt4, zdt5, zdt6, dtlz1, dtlz2, dtlz3, dtlz4, dtlz5, dtlz6, dtlz7]
learners:
  - name: dominance-net
    params: {epochs: 6}
    space:
      learning_rate: &slower {low: 0.005, high: 0.04, log: true}
      weight_decay: &decay {low: 0.001, high: 0.1, log: true}
      bins: {choices: [null, 0, 32, 256]}
  - name: pairwise-pareto
    params: &pairwise {optimizer: soap, epochs: 5, batch_size: 64, units: 48, norm: layer-after}
    space: &losses
      learning_rate: &rate {low: 0.02, high: 0.06, log: true}
      weight_decay: *decay
      optimality_weight: {low: 0.3, high: 2, log: true}
      norm_weight: {low: 1.0e-5, high: 0.01, log: true}
  - {name: pareto, params: &short {optimizer: soap, epochs: 6}, space: *losses}
  - name: feta-net
    params: &feta {optimizer: soap, epochs: 5}
    space: &network {learning_rate: *rate, weight_decay: *decay, activation: {choices: [silu, relu]}}
  - {name: fate-net, params: *short, space: &deep {<<: *network, layers: {low: 2, high: 4}}}
  - {name: ranknet, params: *short, space: *deep}
  - pairwise-svm
  # The same networks with dominance-net's equipment: its feature embedding, its learning rates and its dimensions.
  - name: pairwise-pareto-equipped
    learner: pairwise-pareto
    params: {<<: *pairwise, dimensions: 12}
    space: &equipped_losses
      <<: [&equipment {learning_rate: *slower, bins: {choices: [480, 32, 256]}}, *losses]
  - {name: pareto-equipped, learner: pareto, params: {<<: *short, dimensions: 12}, space: *equipped_losses}
  - {name: feta-net-equipped, learner: feta-net, params: *feta, space: {<<: [*equipment, *network]}}
  - {name: fate-net-equipped, learner: fate-net, params: *short, space: {<<: [*equipment, *deep]}}
  - {name: ranknet-equipped, learner: ranknet, params: *short, space: {<<: [*equipment, *deep]}}
folds: 5
trials: 8
search: {shared: true, initial: 5}
keep: []
