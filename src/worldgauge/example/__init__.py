"""The built-in example: small rendered clips whose right answers are known."""
