name: my-platform
description: A program of one's own that uses pulumi-spark-operator as a library
runtime: nodejs
options:
  refresh: always
