# A job that prints what its driver and its executor see: kubectl logs customised-pods-driver | grep ' sees '
apiVersion: v1
kind: ConfigMap
metadata:
  name: customised-pods-job
  namespace: default
data:
  greeting.txt: from a ConfigMap
  look.py: |
    import json, os, pathlib, sys, time
    from pyspark import SparkContext, SparkFiles

    names = sys.argv[1:]

    def read(name):
        path = pathlib.Path(SparkFiles.get(name))
        # The sidecar starts beside Spark, not before it.
        for _ in range(60):
            if path.exists():
                return path.read_text().strip()
            time.sleep(1)

    def look(_):
        # Spark sets the last one from spark.buffer.size.
        variables = ["GREETING", "ONLY_EXECUTOR", "SPARK_BUFFER_SIZE"]
        return {**{it: os.environ.get(it) for it in variables}, **{it: read(it) for it in names}}

    with SparkContext() as spark:
        print("driver sees", json.dumps(look(None)))
        print("executor sees", json.dumps(spark.parallelize([0], 1).map(look).collect()[0]))
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: customised-pods-conf
  namespace: default
data:
  spark-defaults.conf: |
    spark.buffer.size 32768
  log4j2.properties: |
    rootLogger.level = info
    rootLogger.appenderRef.console.ref = console
    appender.console.type = Console
    appender.console.name = console
    appender.console.target = SYSTEM_ERR
    appender.console.layout.type = PatternLayout
    appender.console.layout.pattern = [customised] %p %c{1}: %m%n%ex
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: customised-pods
  namespace: default
spec:
  type: Python
  image: localhost/spark:4.1.2
  sparkVersion: 4.1.2
  mainApplicationFile: local:///job/look.py
  arguments: [/job/greeting.txt, /shared/init.txt, /shared/sidecar.txt]
  sparkConfigMap: customised-pods-conf
  volumes:
    - name: shared
      emptyDir: {}
  driver:
    memory: 512m
    coreRequest: 100m
    serviceAccount: spark-operator-spark
    env:
      - name: GREETING
        value: hello, driver
    configMaps: &configMaps
      - name: customised-pods-job
        path: /job
    volumeMounts: &mounts
      - name: shared
        mountPath: /shared
    initContainers: &initContainers
      - name: prepare
        image: localhost/spark:4.1.2
        command: [sh, -c, echo from an init container >/shared/init.txt]
        volumeMounts: *mounts
    sidecars: &sidecars
      - name: beside
        image: localhost/spark:4.1.2
        command: [sh, -c, "trap exit TERM; echo from a sidecar >/shared/sidecar.txt; sleep infinity & wait"]
        volumeMounts: *mounts
  executor:
    instances: 1
    memory: 512m
    coreRequest: 100m
    env:
      - name: GREETING
        value: hello, executor
      - name: ONLY_EXECUTOR
        value: "yes"
    configMaps: *configMaps
    volumeMounts: *mounts
    initContainers: *initContainers
    sidecars: *sidecars
