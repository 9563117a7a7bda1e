"""People check a random sample of the videos, and the judge's scores are corrected by what they find."""
