import labsupport.__main__  # noqa: F401  (it spares nbformat a slow import)
