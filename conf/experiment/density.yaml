# @package _global_
# How fine must the grid of training positions be?
train:
  budget: 0.15
hydra:
  sweeper:
    params:
      data.grid: 32,64,128
      seed: 0,1,2
