"""VideoScience-Bench: does the model know science?"""
