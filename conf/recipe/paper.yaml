# @package _global_
# The paper's networks and schedule at full size. docs/paper.md lists what the paper leaves open.
recipe_name: paper
model:
  architecture: paper
  latent: 512
  beta: 1e-3
  kl: mean
  freeze_decoder: false
  width: 2048
  depth: 3
  channels: 512
data:
  fields: images
  grid: 128
  batch: 32
train:
  ae: {steps: 26112, lr: 1e-4, optimizer: adam, decay: step, epochs: 51} # 16,384 samples each
  vae: {steps: 1005056, lr: 1e-4, optimizer: adam, decay: step, epochs: 151} # 212,992 each
  peak_weight: 0
  pixel_weight: 0
