"""How well `Auto()` decides with a context, beside its peers."""
