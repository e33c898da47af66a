"""The features that each model was trained on."""
