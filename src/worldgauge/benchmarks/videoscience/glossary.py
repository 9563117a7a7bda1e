"""What each metric measures, for the report."""

GLOSSARY = {
    "videoscience_average": "the weighted sum of the judge's five ratings, each from 1 to 4",
    "prompt_consistency": "whether it shows the set-up that the prompt describes",
    "phenomenon_congruency": "whether it shows the outcome that science expects",
    "correct_dynamism": "whether things move as physics requires",
    "immutability": "whether objects stay as they are unless something changes them",
    "spatio_temporal_coherence": "whether it is one continuous scene",
}
