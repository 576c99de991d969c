"""Software models, with no HDL: geometry, parameters, scenes, exact and bit-true machines."""
