name: case
units: mm
ambient: 25
plate:
  size: [200, 120]
  origin: [0, 0]
  model: layered
light: {height: 30, order: 1, walls: false, target: {at: [100, 60], diameter: 100}}
parts:
  - {name: P1, at: [40, 30], side: top, power: 100, size: [0.5, 0.5]}
  - {name: P2, at: [150, 95], side: top, power: 110, size: [0.5, 0.5]}
probes:
  - {at: [20, 20], side: top}
