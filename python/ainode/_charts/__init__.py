"""ainode.plot: shown.py picks the series, data.py and history.py their points; plot.py draws."""
