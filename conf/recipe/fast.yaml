# @package _global_
# The paper's two stages, sized for a laptop.
recipe_name: fast
model:
  architecture: separable
  latent: 64
  beta: 1e-6
  kl: mean # or sum, over the latent
  freeze_decoder: false
  width: 96
  depth: 2
  rank: 16 # row times column profiles in a field
  harmonics: 40 # of each coordinate, into the RFCNN
data:
  fields: exact
  grid: null # continuous positions; or 32, 64, 128
  batch: 48
train:
  budget: 1.0 # scales the steps of both stages
  ae: {steps: 600, lr: 5e-3, optimizer: soap, decay: polynomial, epochs: 10}
  vae: {steps: 6000, lr: 3e-3, optimizer: soap, decay: polynomial, epochs: 20}
  peak_weight: 0.005 # of the squared error at the true peak
  pixel_weight: 0.002 # and at each field's four worst pixels, which the mean hardly feels
