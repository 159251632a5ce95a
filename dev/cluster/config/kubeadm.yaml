# kubeadm only issues the certificates and the kubeconfig.
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: 10.244.0.1
nodeRegistration:
  criSocket: unix:///run/containerd/containerd.sock
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
clusterName: sandbox
kubernetesVersion: KUBERNETES_VERSION
certificatesDir: /run/sandbox/pki
encryptionAlgorithm: ECDSA-P256
networking:
  serviceSubnet: 10.96.0.0/16
