"""Makes the missing videos with the user's own command, beside a training job that may still be running."""
