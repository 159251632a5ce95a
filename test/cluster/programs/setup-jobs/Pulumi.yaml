name: setup-jobs
description: Set-up Jobs alone, which need no operator
runtime: nodejs
# Or Pulumi would run the `main` of package.json, once the library has been built.
main: index.ts
options:
  refresh: always
