"""WorldReasonBench and WorldRewardBench: does the model reason about what happens next?"""
