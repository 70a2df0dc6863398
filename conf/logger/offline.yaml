# W&B files stay in the output folder until `wandb sync` sends them.
mode: offline
project: heatvae
