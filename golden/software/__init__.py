"""The machines' Bayesian model with none of a chip's limits: floating point, at 16 kHz.

samples ─► DirectSound ─► Correlator ─► Mixture ─► Listener ─► picks
"""
