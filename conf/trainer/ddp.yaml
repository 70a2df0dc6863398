# One run over several GPUs or CPU processes. Each rank draws its own `data.batch` samples.
devices: 2
