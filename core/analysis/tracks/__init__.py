"""What tracks show beside chaos."""
