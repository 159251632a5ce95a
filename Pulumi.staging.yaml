# yaml-language-server: $schema=stack.schema.json
config:
  spark-operator:defaults: stacks/shared.yaml
  spark-operator:cluster:
    context: staging
    # kubectl --context staging get namespace kube-system --output jsonpath='{.metadata.uid}'
    id: 00000000-0000-0000-0000-000000000000
  spark-operator:serviceAccounts:
    spark:
      annotations:
        eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/spark-staging
  spark-operator:ui:
    urlFormat: https://spark.staging.example.com/ui/{{$appNamespace}}/{{$appName}}
    allowedHosts: [spark.staging.example.com]
    tls:
      - hosts: [spark.staging.example.com]
        secretName: spark-tls
  spark-operator:historyServers:
    main:
      spec:
        clusterConfig:
          ingress:
            host: spark.staging.example.com
            tls:
              hosts: [spark.staging.example.com]
          s3Bucket:
            inline:
              bucket: example-spark-events-staging
              region: eu-west-1
        sparkHistory:
          config:
            history:
              fsCleaner: { maxAge: 7d, maxNum: 1000 }
