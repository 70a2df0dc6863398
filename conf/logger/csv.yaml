# CSV logs only.
wandb: false
