"""The front end's blocks, each named as its model in `golden.front` is.

They meet on ready/valid streams, which carry no addresses: an instant is its microphones in turn,
and from `Onsets` on, each microphone's bands in turn. A block's `cycles` is the most that it
spends on one frame, if no neighbour keeps it waiting.
"""
