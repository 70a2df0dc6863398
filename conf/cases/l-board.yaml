# An L-shaped metal-core board with mounting holes, a cold patch and twenty unequal parts
units: mm
ambient: 30
plate:
  outline: [[0, 0], [160, 0], [160, 60], [80, 60], [80, 120], [0, 120]]
  layers:
    - {thickness: 0.07, copper: 0.8}
    - {name: dielectric, thickness: 0.15, k: 1.5}
    - {name: core, thickness: 1.5, material: aluminium-6061}
  cooling: {top: 10, bottom: 10}                  # still air, W/(m2 K)
  holes:
    - {at: [6, 6], diameter: 4}
    - {at: [154, 6], diameter: 4}
    - {at: [6, 114], diameter: 4}
    - {at: [70, 50], diameter: 4}
  patches:                                        # where a cold plate presses on the board
    - {at: [115, 30], size: [40, 30], face: bottom, h: 1500}
parts:
  - {name: U1, size: [16, 14], power: 5, resistance: 1.2, at: [80, 18]}
  - {name: U2, size: [14, 14], power: 4.2, resistance: 1.5, at: [80, 38]}
  - {name: U3, size: [15, 10], power: 3.6, resistance: 1.6, at: [20, 95]}
  - {name: U4, size: [12, 12], power: 3.2, resistance: 1.8, at: [100, 18]}
  - {name: U5, size: [10, 14], power: 3, resistance: 2, at: [100, 38]}
  - {name: U6, size: [12, 9], power: 2.6, resistance: 2.2, at: [40, 95]}
  - {name: U7, size: [10, 10], power: 2.4, resistance: 2.5, at: [120, 18]}
  - {name: U8, size: [16, 8], power: 2.2, resistance: 2, at: [120, 38]}
  - {name: U9, size: [8, 12], power: 2, resistance: 2.8, at: [60, 95]}
  - {name: U10, size: [9, 9], power: 1.8, resistance: 3, at: [140, 18]}
  - {name: U11, size: [11, 7], power: 1.6, resistance: 3, at: [140, 38]}
  - {name: U12, size: [8, 8], power: 1.5, resistance: 3.5, at: [20, 18]}
  - {name: U13, size: [13, 6], power: 1.3, resistance: 3, at: [20, 38]}
  - {name: U14, size: [7, 10], power: 1.2, resistance: 4, at: [20, 70]}
  - {name: U15, size: [7, 7], power: 1, resistance: 4.5, at: [40, 18]}
  - {name: U16, size: [6, 9], power: 0.9, resistance: 5, at: [40, 38]}
  - {name: U17, size: [8, 6], power: 0.8, resistance: 5, at: [40, 70]}
  - {name: U18, size: [6, 6], power: 0.7, resistance: 6, at: [60, 18]}
  - {name: U19, size: [10, 6], power: 0.6, resistance: 4, at: [60, 38]}
  - {name: U20, size: [6, 7], power: 0.5, resistance: 6, at: [60, 70]}
rules:
  clearance: 2
  margin: 2
