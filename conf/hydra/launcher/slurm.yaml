# hydra/launcher=slurm hydra.launcher.partition=gpu hydra.launcher.gres=gpu:1
defaults:
  - submitit_slurm

partition: null
gres: null
timeout_min: 240
cpus_per_task: 2
array_parallelism: 32
# A job that is pre-empted or out of time is queued again, and resumes from its checkpoint.
max_num_timeout: 20
