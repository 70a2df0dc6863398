# @package _global_
# What does the weight of KL cost in accuracy, and buy in independent latents?
train:
  budget: 0.15
hydra:
  sweeper:
    params:
      model.beta: 1e-6,1e-4,1e-3,1e-2,1e-1
      seed: 0,1,2
