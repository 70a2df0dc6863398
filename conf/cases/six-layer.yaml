# A six-layer board in forced air, with parts on both sides
units: mm
ambient: 35
plate:
  size: [120, 80]
  layers:                                         # top face first; copper is the covered fraction
    - {thickness: 0.035, copper: 0.6}
    - {thickness: 0.11, material: fr4}
    - {thickness: 0.035, copper: 0.95}
    - {thickness: 0.53, material: fr4}
    - {thickness: 0.035, copper: 0.35}
    - {thickness: 0.11, material: fr4}
    - {thickness: 0.035, copper: 0.9}
    - {thickness: 0.53, material: fr4}
    - {thickness: 0.035, copper: 0.95}
    - {thickness: 0.11, material: fr4}
    - {thickness: 0.035, copper: 0.6}
  cooling: {top: 25, bottom: 20}                  # W/(m2 K)
parts:                                            # each resistance is junction to board, K/W
  - {name: FPGA, size: [19, 19], power: 3.5, resistance: 4, limit: 100, at: [55, 40]}
  - {name: DDR1, size: [9, 13], power: 0.45, resistance: 14, limit: 95, at: [75, 48], rotatable: true}
  - {name: DDR2, size: [9, 13], power: 0.45, resistance: 14, limit: 95, at: [75, 32], rotatable: true}
  - {name: PHY, size: [5, 5], body: [8, 8], power: 0.7, resistance: 9, limit: 110, at: [32, 40]}
  - {name: BUCK1, size: [3.5, 3.5], body: [12, 10], power: 0.9, resistance: 7, limit: 125,
     side: bottom, at: [50, 45]}
  - {name: BUCK2, size: [3.5, 3.5], body: [12, 10], power: 0.6, resistance: 7, limit: 125,
     side: bottom, at: [65, 45]}
  - {name: LDO, size: [3, 3], body: [6, 6], power: 0.4, resistance: 15, limit: 125,
     side: bottom, at: [57, 32]}
  - {name: J1, body: [21, 16], power: 0, at: [12.5, 40], through: true, fixed: true}  # an obstacle
rules:
  clearance: 1.5
  margin: 2
  max_distance:
    - {between: [FPGA, DDR1], distance: 30}
    - {between: [FPGA, DDR2], distance: 30}
    - {between: [PHY, J1], distance: 35}
probes:
  - {name: sensor, at: [100, 60], side: bottom}
