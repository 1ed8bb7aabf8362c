"""The questions about ruin and death rolls."""

from oddsmith.questions.declaration import Question

QUESTIONS: tuple[Question, ...] = ()
