"""What an array can do, and what is wrong with its wiring.

`accuracy` needs only the geometry. `monitor` watches any recording blind: each channel through
`channels`, and the delays through `wiring`. `spot` uses one talker at a known position.
"""
