accelerator: auto # CUDA when there is one
devices: 1
precision: auto # bf16-mixed for the paper's networks where the hardware has it
compile: auto # CUDA graphs on one GPU; true adds torch.compile
