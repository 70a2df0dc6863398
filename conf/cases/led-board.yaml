# Twelve power LEDs and their driver on a metal-core board
units: mm
ambient: 30
plate:
  size: [100, 60]
  layers:
    - {thickness: 0.035, copper: 0.8}
    - {name: dielectric, thickness: 0.1, k: 2.2}
    - {name: core, thickness: 1.5, material: aluminium-6061}
  cooling: {top: 8, bottom: {resistance: 1.5}}    # screwed to a 1.5 K/W housing
parts:
  - name: LED
    count: 12
    size: [3.3, 3.3]
    body: [8, 8]                                  # room for its lens
    power: 2                                      # heat only: electrical power less the light
    resistance: 4                                 # junction to solder point, K/W
    limit: 110
    within: {at: [42, 30], size: [76, 52]}        # under the diffuser
    at: [[27, 20], [37, 20], [47, 20], [57, 20], [27, 30], [37, 30],
         [47, 30], [57, 30], [27, 40], [37, 40], [47, 40], [57, 40]]
  - {name: DRIVER, size: [4, 4], body: [9, 7], power: 1.2, resistance: 6, limit: 125, at: [72, 30]}
  - {name: J1, body: [8, 12], power: 0, at: [93, 30], fixed: true}
rules:
  clearance: 1
  margin: 3
