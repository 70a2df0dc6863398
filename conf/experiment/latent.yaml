# @package _global_
# How wide must the latent be? The nine sizes that the paper tries.
train:
  budget: 0.15
hydra:
  sweeper:
    params:
      model.latent: 4,8,16,32,64,128,256,512,1024
      seed: 0,1
