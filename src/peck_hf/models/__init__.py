"""Models, processors and pipelines.

These files ship as remote code, so the folder is flat and imports only torch, transformers and `from .x import y`.
"""
