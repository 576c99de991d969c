"""Head positions from calibrated cameras."""
