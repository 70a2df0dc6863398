# @package _global_
# The last steps of the model in the package, aimed at its worst pixels. Needs train.init=MODEL.
defaults:
  - shipped
  - _self_
train:
  budget: 1
  vae: {steps: 3000, lr: 3e-4}
  peak_weight: 0.02
  pixel_weight: 0.01
