# Clients in the cluster connect to sc://shared-server.default.svc:15002.
apiVersion: sparkoperator.k8s.io/v1alpha1
kind: SparkConnect
metadata:
  name: shared
spec:
  image: localhost/spark:4.1.2
  sparkVersion: 4.1.2
  server:
    memory: 768m
    template:
      spec:
        serviceAccountName: spark-operator-spark
  executor:
    instances: 1
    memory: 512m
