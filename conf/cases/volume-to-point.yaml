# The volume-to-point benchmark: twenty equal squares on a lattice, and one small sink
units: mm
ambient: 0                # so every temperature is a rise
plate:
  size: [100, 100]
  model: thin
  layers:
    - {thickness: 1, k: 1}
  edges:                  # the only way out for heat
    - {from: [49.5, 0], to: [50.5, 0], temperature: 0}
parts:
  - name: S
    count: 20
    size: [10, 10]
    power: 0.001
    at: [[5, 45], [15, 45], [25, 45], [35, 45], [45, 45],
         [55, 45], [65, 45], [75, 45], [85, 45], [95, 45],
         [5, 55], [15, 55], [25, 55], [35, 55], [45, 55],
         [55, 55], [65, 55], [75, 55], [85, 55], [95, 55]]
rules:
  lattice: [10, 10]       # set to null to place the parts freely
