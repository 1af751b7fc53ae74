"""ainode.plot: shown.py picks the series, data.py and history.py their points; draw.py draws."""
