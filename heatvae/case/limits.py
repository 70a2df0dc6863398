"""How much input is accepted. Each limit is well above what a real board needs."""

MAX_CASE_BYTES = 8 * 2**20
MAX_TABLE_BYTES = 64 * 2**20
MAX_UNPACKED_WORKBOOK_BYTES = 256 * 2**20
MAX_TABLE_ROWS = 1_000_000
MAX_TABLE_CELLS = 20_000_000
MAX_YAML_DEPTH = 20
MAX_YAML_VALUES = 1_000_000  # counted with every alias expanded

MAX_PARTS = 20_000
MAX_LAYERS = 100
MAX_LOAD_CASES = 1_000
MAX_POWERS = 2_000_000  # parts times load cases
MAX_PROBES = 10_000
MAX_SHAPES = 2_000  # in each of holes, regions, patches, edges and keepouts
MAX_CORNERS = 5_000
MAX_CONNECTIONS = 100_000  # distance rules, and pins over all nets
MAX_LATTICE = 1_000  # cells along one axis
MAX_NAME_LENGTH = 200

# Magnitudes, in SI. A value outside them is a slip of the unit or of the keyboard.
LENGTH_RANGE = (1e-9, 1e3)
PLATE_SIZE_RANGE = (1e-6, 1e3)
CONDUCTIVITY_RANGE = (1e-4, 1e6)
COEFFICIENT_RANGE = (1e-6, 1e10)
TEMPERATURE_RANGE = (-273.15, 5000.0)
MAX_POWER = 1e7
MAX_RESISTANCE = 1e7
MAX_BEAM_ORDER = 200  # a half-angle of 4.8 degrees
MAX_WEIGHT = 1e9
