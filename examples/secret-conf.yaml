# First: kubectl create secret generic s3-keys --from-file=id=… --from-file=key=…
# The image needs Hadoop's S3A jars.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: count-words
spec:
  type: Python
  image: localhost/spark:4.1.2
  sparkVersion: 4.1.2
  mainApplicationFile: local:///opt/spark/examples/src/main/python/wordcount.py
  arguments: [s3a://data/words.txt]
  hadoopConfFrom:
    fs.s3a.access.key: { name: s3-keys, key: id }
    fs.s3a.secret.key: { name: s3-keys, key: key }
  driver:
    memory: 512m
    serviceAccount: spark-operator-spark
  executor:
    memory: 512m
