"""Questions with known answers, which show whether a judge sees and understands what it is sent."""
