"""Untrained architectures: our `compact` networks, Khante's `paper_cnn` and `forests`, Whisper's encoder."""
