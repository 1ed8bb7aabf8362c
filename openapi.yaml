openapi: 3.1.0
info:
  title: Oddsmith
  version: 1.0.0
paths: {}
