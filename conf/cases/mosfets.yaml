# Six MOSFETs, a rectifier and a brake resistor on a fan-cooled heat sink
units: mm
ambient: 40
plate:
  size: [200, 140]
  layers:
    - {thickness: 6, material: aluminium-6063}    # the base; the fins are the bottom's resistance
  cooling:
    top: 5                                        # still air inside the enclosure, W/(m2 K)
    bottom: {resistance: 0.25}                    # K/W; add source: [w, h] for a datasheet value
parts:
  - name: Q                                       # TO-247; the copies are Q.1 to Q.6
    count: 6
    size: [13, 16]                                # the metal tab that carries the heat
    body: [16, 26]                                # with the bent leads
    power: {motoring: 22, braking: 9}             # watts in each load case; the worst counts
    resistance: [0.5, 0.7]                        # junction to case, then the insulating pad
    limit: 125
    rotatable: true
    at: [[50, 85], [72, 85], [94, 85], [50, 52], [72, 52], [94, 52]]
  - {name: BR1, size: [26, 26], body: [29, 29], power: {motoring: 28, braking: 2},
     resistance: [0.9, 0.15], limit: 125, at: [130, 90]}
  - {name: R1, size: [25, 15], body: [38, 25], power: {motoring: 0, braking: 60},
     resistance: [0.45, 0.15], limit: 140, rotatable: true, at: [132, 50]}
rules:
  clearance: 4
  margin: 5
  keepouts:                                       # mounting screws
    - {at: [10, 10], diameter: 12}
    - {at: [190, 10], diameter: 12}
    - {at: [10, 130], diameter: 12}
    - {at: [190, 130], diameter: 12}
  max_distance:                                   # short loops in each half bridge
    - {between: [Q.1, Q.4], distance: 60}
    - {between: [Q.2, Q.5], distance: 60}
    - {between: [Q.3, Q.6], distance: 60}
probes:
  - {name: thermistor, at: [100, 125]}
