apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: pi
  namespace: default
spec:
  type: Python
  image: localhost/spark:4.1.2
  sparkVersion: 4.1.2
  mainApplicationFile: local:///opt/spark/examples/src/main/python/pi.py
  driver:
    memory: 512m
    coreRequest: 100m
    serviceAccount: spark-operator-spark
  executor:
    instances: 1
    memory: 512m
    coreRequest: 100m
