# @package _global_
# Should the second stage go on training the AE's decoder? The paper does not say.
train:
  budget: 0.15
hydra:
  sweeper:
    params:
      model.freeze_decoder: false,true
      seed: 0,1,2
