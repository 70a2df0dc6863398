"""From sensor readings back to powers, cooling or a position; and where sensors should go."""
