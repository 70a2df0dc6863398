# The paper's procedure: one start at the centre, and Adam on the largest grid node.
method: paper
steps: null # 1,000 for up to three sources, 2,000 for more
lr_floor: null # 4e-3 for up to three sources, 8e-3 for more
