"""The RTL of the machine of Frisch et al. (2019). Start at `plain`, which is their Fig. 1."""
