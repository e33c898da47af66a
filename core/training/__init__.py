"""Everything that learns, and the only place that imports torch.

`networks` has the architectures, `weights` moves them to and from a model's files, `builtin` rebuilds the
shipped models, and `lab` trains on a study's own labels.
"""
