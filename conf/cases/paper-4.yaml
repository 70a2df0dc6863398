# Four discs on the paper's plate: a 1 m square of 1 mm aluminium, cooled on both faces
units: m
ambient: 0                # so every temperature is a rise
plate:
  size: [1, 1]
  origin: [-0.5, -0.5]
  model: thin
  layers:
    - {thickness: 0.001, k: 201}
  cooling: {top: 10, bottom: 10}
parts:
  - {name: S1, at: [-0.125, -0.125], diameter: 0.2, power: 29.36}
  - {name: S2, at: [0.125, -0.125], diameter: 0.2, power: 29.36}
  - {name: S3, at: [-0.125, 0.125], diameter: 0.2, power: 29.36}
  - {name: S4, at: [0.125, 0.125], diameter: 0.2, power: 29.36}
