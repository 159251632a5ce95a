apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication:
  x509:
    clientCAFile: /run/sandbox/pki/ca.crt
clusterDomain: cluster.local
clusterDNS: [10.244.0.1]
resolvConf: ""
maxPods: 250
# The default is on the host's disk.
volumePluginDir: /var/lib/kubelet/volume-plugins

# The node is a guest: it reserves nothing, and carries on where the host refuses a setting.
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
featureGates:
  KubeletInUserNamespace: true

# However full the host's disk is, images must stay: they cannot be pulled again.
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi
