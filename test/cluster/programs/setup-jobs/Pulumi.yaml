name: setup-jobs
description: Set-up Jobs alone, which need no operator
runtime: nodejs
options:
  refresh: always
