"""Sends the scores of models.csv to TensorBoard and to Weights & Biases, as curves over the training steps."""
