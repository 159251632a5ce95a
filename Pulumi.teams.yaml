# yaml-language-server: $schema=stack.schema.json
config:
  spark-operator:cluster:
    context: my-cluster
  spark-operator:teams:
    ingest:
      editors: { groups: [data-engineers], users: [ci@example.com] }
      viewers: { groups: [analysts] }
      quota: { cpu: 40, memory: 160Gi, pods: 100 }
      podSecurity: restricted
    reporting:
      editors: { groups: [analysts] }
      quota: { cpu: 16, memory: 64Gi, services.loadbalancers: 0 }
      podSecurity: restricted
    research:
      editors: { groups: [data-scientists] }
      quota: { cpu: 24, memory: 192Gi, storage: 1Ti }
      podSecurity: baseline
      applicationDefaults: { runDeadlineSeconds: 14400 }
