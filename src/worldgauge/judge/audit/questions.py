"""Each question is put once where its answer is yes and once where it is no, so its words alone earn exactly half."""

from dataclasses import dataclass, replace

LAST_FRAMES, PAIRS = "last frames", "two videos"
REPEAT_EVERY = 5


@dataclass(frozen=True)
class Question:
    kind: str
    scenes: tuple[str, ...]
    text: str
    answer: str
    repeat: int = 0

    @property
    def choices(self) -> tuple[str, str]:
        return ("A", "B") if self.kind == PAIRS else ("Yes", "No")


# Two scenes at a time, each with the question to which it alone says yes.
OPPOSITES = (
    ("direction", {"left": "Does the ball move to the left?", "right": "Does the ball move to the right?"}),
    ("direction", {"up": "Does the ball move upwards?", "down": "Does the ball move downwards?"}),
    (
        "order",
        {
            "circle-first": "Is the red circle shown before the blue square?",
            "square-first": "Is the blue square shown before the red circle?",
        },
    ),
    (
        "order",
        {
            "triangle-first": "Is the green triangle shown before the black cross?",
            "cross-first": "Is the black cross shown before the green triangle?",
        },
    ),
    ("count", {"one": "Is there exactly one dot at the end?", "two": "Are there exactly two dots at the end?"}),
    ("count", {"three": "Are there exactly three dots at the end?", "four": "Are there exactly four dots at the end?"}),
    (
        LAST_FRAMES,
        {"turns-red": "Is the square red at the very end?", "stays-blue": "Is the square blue at the very end?"},
    ),
    (
        LAST_FRAMES,
        {
            "becomes-cross": "Is the shape a cross at the very end?",
            "stays-circle": "Is the shape a circle at the very end?",
        },
    ),
)
# The question, the scene that it is true of, and the other one. Each is shown in both orders.
COMPARISONS = (
    ("In which video does the ball move to the left?", "left", "right"),
    ("In which video is the red circle shown first?", "circle-first", "square-first"),
    ("Which video ends with three dots?", "three", "one"),
    ("Which video shows a green triangle?", "cross-first", "square-first"),
)


def questions() -> list[Question]:
    """Forty, and then some of them again."""
    asked = [
        Question(kind, (scene,), text, "Yes" if scene == true_of else "No")
        for kind, texts in OPPOSITES
        for scene in texts
        for true_of, text in texts.items()
    ]
    for text, right, wrong in COMPARISONS:
        asked += [Question(PAIRS, (right, wrong), text, "A"), Question(PAIRS, (wrong, right), text, "B")]
    return asked + [replace(question, repeat=1) for question in asked[::REPEAT_EVERY]]
