"""Simulated homes, for training and the demo. Imports no training library.

`corpus` lists public clips by kind of sound, and `made` adds synthesised ones. `composer` places them in
rooms as a `scene`, which knows its mix and, by the `rubric`, its labels.
"""
