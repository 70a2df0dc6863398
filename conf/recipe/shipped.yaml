# @package _global_
# The model in the package: the fast recipe, wider and longer.
defaults:
  - fast
  - _self_
model:
  width: 128
  harmonics: 56
train:
  budget: 4
  pixel_weight: 0 # left to recipe=finish
