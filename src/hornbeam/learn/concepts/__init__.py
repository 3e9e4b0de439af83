"""What Find-S and Candidate-Elimination share."""
