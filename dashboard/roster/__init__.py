"""The forms for rosters, questionnaires and visits."""
