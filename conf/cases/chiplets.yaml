# Processor and memory chiplets under a water-cooled copper spreader, with their wires as nets
units: mm
ambient: 35                                       # the coolant
plate:
  size: [48, 48]
  layers:
    - {name: spreader, thickness: 2, material: copper}
  cooling: {top: {resistance: 0.07}}              # grease and cold plate, K/W
parts:                                            # under the spreader; resistance is die plus solder
  - {name: CPU, size: [11, 11], power: 90, resistance: 0.06, side: bottom, at: [24, 32]}
  - {name: GPU1, size: [14, 14], power: 170, resistance: 0.04, side: bottom, at: [16.5, 18]}
  - {name: GPU2, size: [14, 14], power: 170, resistance: 0.04, side: bottom, at: [31.5, 18]}
  - {name: MEM1, size: [7, 10], power: 15, resistance: 0.5, side: bottom, at: [5, 18], rotatable: true}
  - {name: MEM2, size: [7, 10], power: 15, resistance: 0.5, side: bottom, at: [43, 18], rotatable: true}
  - {name: IO, size: [9, 6], power: 12, resistance: 0.15, side: bottom, at: [24, 41.5], rotatable: true}
rules:
  clearance: 0.5
  margin: 1
  nets:                                           # weights are relative wire counts
    - {parts: [GPU1, MEM1], weight: 4}
    - {parts: [GPU2, MEM2], weight: 4}
    - {parts: [CPU, GPU1, GPU2], weight: 1}
    - {parts: [CPU, IO], weight: 1}
  max_wirelength: 170                             # sweep this to trade wire length for temperature
