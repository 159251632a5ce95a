# Starts only when the driver and all four executors fit. Volcano must be installed.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: gang
spec:
  type: Python
  image: localhost/spark:4.1.2
  sparkVersion: 4.1.2
  mainApplicationFile: local:///opt/spark/examples/src/main/python/pi.py
  batchScheduler: volcano
  batchSchedulerOptions:
    queue: default
  # On spot nodes: run again after losing one, and not after a bug.
  restartPolicy:
    type: OnFailure
    onFailureRetries: 3
    onlyAfterDisruption: true
  driver:
    memory: 1g
    serviceAccount: spark-operator-spark
  executor:
    instances: 4
    memory: 512m
