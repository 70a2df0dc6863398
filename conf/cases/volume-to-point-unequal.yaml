# The volume-to-point benchmark with ten different powers, off the lattice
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
  - {name: A, count: 2, size: [10, 10], power: 0.0002, at: [[5, 45], [5, 55]]}
  - {name: B, count: 2, size: [10, 10], power: 0.0004, at: [[15, 45], [15, 55]]}
  - {name: C, count: 2, size: [10, 10], power: 0.0006, at: [[25, 45], [25, 55]]}
  - {name: D, count: 2, size: [10, 10], power: 0.0008, at: [[35, 45], [35, 55]]}
  - {name: E, count: 2, size: [10, 10], power: 0.0010, at: [[45, 45], [45, 55]]}
  - {name: F, count: 2, size: [10, 10], power: 0.0012, at: [[55, 45], [55, 55]]}
  - {name: G, count: 2, size: [10, 10], power: 0.0014, at: [[65, 45], [65, 55]]}
  - {name: H, count: 2, size: [10, 10], power: 0.0016, at: [[75, 45], [75, 55]]}
  - {name: I, count: 2, size: [10, 10], power: 0.0018, at: [[85, 45], [85, 55]]}
  - {name: J, count: 2, size: [10, 10], power: 0.0020, at: [[95, 45], [95, 55]]}
