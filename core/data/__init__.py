"""What Hubbub scores, each thing declared once."""
