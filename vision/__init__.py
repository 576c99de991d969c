"""Head positions from calibrated cameras. Needs the optional extra `vision`."""

from importlib.util import find_spec

if not all(map(find_spec, ("cv2", "ai_edge_litert"))):
    raise ModuleNotFoundError(
        "finding heads needs the vision extra: pip install '.[vision]' in the checkout",
        name=__name__,
    )
