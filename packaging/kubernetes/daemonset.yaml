# Apply this through ../kustomization.yaml, which adds the ConfigMap and names the image.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: sysdrill-flight
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: sysdrill-flight
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sysdrill-flight
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      # The kernel's events carry the host's process ids. It is also the way to the host's files, as /proc/1/root.
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: recorder
          image: sysdrill
          imagePullPolicy: IfNotPresent
          args:
            - --settings=/etc/sysdrill/flight.conf
            - --engine=bpf # the module's device would need a privileged container
            - --metrics=[$(POD_IP)]:9464
            - --metrics-by=pod
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - name: SYSDRILL_HOSTNAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - name: metrics
              containerPort: 9464
          # The first scan of /proc takes long on a crowded node.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          # A restart loses the window, just when a sick node makes it worth having.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          # No limit on CPU: a throttled reader drops events, while --budget asks the kernel for fewer.
          # Memory holds the window, as much again during a save, the tables and the rings. Raise it with --flight-memory.
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsUser: 0 # Kubernetes gives capabilities to no other user
            capabilities:
              drop: [ALL]
              add:
                - BPF # to load the probes
                - PERFMON # to attach them, and for them to read the kernel's memory
                - SYS_PTRACE # to follow the links in /proc to other processes' files and roots
                - DAC_READ_SEARCH # to list the descriptors of other users' processes
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            # The runtimes' default profiles keep a container from looking into other processes in /proc.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            - {name: settings, mountPath: /etc/sysdrill, readOnly: true}
            - {name: saves, mountPath: /var/lib/sysdrill}
      volumes:
        - name: settings
          configMap: {name: sysdrill-flight}
        - name: saves
          hostPath: {path: /var/lib/sysdrill, type: DirectoryOrCreate}
