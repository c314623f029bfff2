description: What dominance-net owes to its likelihood, its feature embedding and its optimiser.
datasets: [dtlz1, dtlz2, zdt4]
learners:
  - {name: no-embedding, learner: dominance-net, params: {bins: 0}}
  - {name: adamw, learner: dominance-net, params: {optimizer: adamw}}
  - name: surrogate  # the same network and training, with the thesis's loss and Pareto filter
    learner: pareto
    params:
      {dimensions: 12, activation: silu, norm: none, output: linear, bins: 480, optimizer: soap, learning_rate: 0.006, weight_decay: 0.1}
  - dominance-net
folds: 1
trials: 0
keep: []
