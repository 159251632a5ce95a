apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata:
  name: nightly-pi
  namespace: default
spec:
  schedule: 30 2 * * *
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  successfulRunHistoryLimit: 3
  template:
    type: Python
    image: localhost/spark:4.1.2
    sparkVersion: 4.1.2
    mainApplicationFile: local:///opt/spark/examples/src/main/python/pi.py
    startDeadlineSeconds: 600
    restartPolicy:
      type: OnFailure
      onFailureRetries: 2
    dynamicAllocation:
      enabled: true
      minExecutors: 0
      maxExecutors: 1
    driver:
      memory: 512m
      coreRequest: 100m
      serviceAccount: spark-operator-spark
    executor:
      memory: 512m
      coreRequest: 100m
