# `heatvae train --show-config` prints every key. heatvae/settings.py holds their types and ranges.
defaults:
  - settings
  - _self_
  - recipe: fast
  - search: population
  - trainer: single
  - logger: offline
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
engine: auto # auto, series, mesh, images or surrogate

hydra:
  output_subdir: null
  sweep:
    subdir: .
  job:
    name: heatvae
    chdir: false
