# `kubectl apply -k packaging` runs the flight recorder on every node. See docs/kubernetes.md.
# This file is here because kustomize reads nothing above its own folder, and the settings are the systemd service's.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sysdrill
resources:
  - kubernetes/namespace.yaml
  - kubernetes/daemonset.yaml

# The ConfigMap's name ends in a hash of the file, so applying a change replaces the pods.
configMapGenerator:
  - name: sysdrill-flight
    files:
      - systemd/flight.conf

# Where the nodes get the image that `make image` builds. As it stands, each node must have imported it.
images:
  - name: sysdrill
    newName: localhost/sysdrill
    newTag: latest
