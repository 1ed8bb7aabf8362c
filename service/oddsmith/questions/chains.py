"""The questions that are answered by solving a chain."""

from oddsmith.questions.declaration import Question

QUESTIONS: tuple[Question, ...] = ()
