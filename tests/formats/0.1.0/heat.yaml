name: mosfets
units: mm
ambient: 40
plate:
  size: [200, 140]
  origin: [0, 0]
  model: layered
  layers:
    - {name: aluminium-6063, thickness: 6, k: 201}
  cooling: {top: 5, bottom: 142.85714285714}
parts:
  - {name: Q.1, at: [50, 85], side: top, power: {motoring: 22, braking: 9}, size: [13, 16], body: [16, 26], resistance: 1.2, limit: 125, rotatable: true}
  - {name: Q.2, at: [72, 85], side: top, power: {motoring: 22, braking: 9}, size: [13, 16], body: [16, 26], resistance: 1.2, limit: 125, rotatable: true}
  - {name: Q.3, at: [94, 85], side: top, power: {motoring: 22, braking: 9}, size: [13, 16], body: [16, 26], resistance: 1.2, limit: 125, rotatable: true}
  - {name: Q.4, at: [50, 52], side: top, power: {motoring: 22, braking: 9}, size: [13, 16], body: [16, 26], resistance: 1.2, limit: 125, rotatable: true}
  - {name: Q.5, at: [72, 52], side: top, power: {motoring: 22, braking: 9}, size: [13, 16], body: [16, 26], resistance: 1.2, limit: 125, rotatable: true}
  - {name: Q.6, at: [94, 52], side: top, power: {motoring: 22, braking: 9}, size: [13, 16], body: [16, 26], resistance: 1.2, limit: 125, rotatable: true}
  - {name: BR1, at: [130, 90], side: top, power: {motoring: 28, braking: 2}, size: [26, 26], body: [29, 29], resistance: 1.05, limit: 125}
  - {name: R1, at: [132, 50], side: top, power: {motoring: 0, braking: 60}, size: [25, 15], body: [38, 25], resistance: 0.6, limit: 140, rotatable: true}
rules:
  clearance: 4
  margin: 5
  keepouts:
    - {at: [10, 10], diameter: 12}
    - {at: [190, 10], diameter: 12}
    - {at: [10, 130], diameter: 12}
    - {at: [190, 130], diameter: 12}
  max_distance:
    - {between: [Q.1, Q.4], distance: 60}
    - {between: [Q.2, Q.5], distance: 60}
    - {between: [Q.3, Q.6], distance: 60}
probes:
  - {name: thermistor, at: [100, 125], side: top}
