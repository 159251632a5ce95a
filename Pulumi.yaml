name: spark-operator
description: Makes a Kubernetes cluster run Apache Spark
# Without this, Pulumi would run the library that package.json names.
main: index.ts
runtime:
  name: nodejs
  options:
    packagemanager: npm
options:
  # A plain `pulumi up` then repairs whatever was changed or deleted by hand.
  refresh: always
