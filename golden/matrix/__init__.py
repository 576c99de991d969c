"""The machine of Frisch et al. (2019): evidences, exact and bit-true models, and fusion."""
