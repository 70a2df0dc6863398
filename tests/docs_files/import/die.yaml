units: mm
ambient: 45
plate:
  size: [10, 10]
  layers: [{thickness: 0.5, material: silicon}]
  cooling: {bottom: {resistance: 0.5}}
