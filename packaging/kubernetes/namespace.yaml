apiVersion: v1
kind: Namespace
metadata:
  name: sysdrill
  labels:
    # The lower levels allow no hostPID, no hostPath and none of the recorder's capabilities.
    pod-security.kubernetes.io/enforce: privileged
---
# The metrics have no password, and name every pod on the node. The recorder itself connects to nothing.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sysdrill-flight
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: sysdrill-flight
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: metrics
