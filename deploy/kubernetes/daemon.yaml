# One daemon that reads Kafka and keeps its state on a volume. docs/operations.md has the steps.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: clickflock
spec:
  # Two would each read everything, and the newer would take the state over. For more, see workers.yaml.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: clickflock, app.kubernetes.io/component: daemon}
  template:
    metadata:
      labels: {app.kubernetes.io/name: clickflock, app.kubernetes.io/component: daemon}
    spec:
      automountServiceAccountToken: false
      # The links would be variables named CLICKFLOCK_*, like the settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: clickflock
          image: clickflock:0.1.0
          args: [run, "kafka://kafka:9092/access-log", --state, /var/lib/clickflock/state]
          envFrom:
            - secretRef: {name: clickflock}
          env:
            - {name: CLICKFLOCK_LOG__FORMAT, value: json}
          ports:
            - {name: http, containerPort: 8470}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/clickflock}
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: clickflock}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: clickflock
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: clickflock
spec:
  selector: {app.kubernetes.io/name: clickflock, app.kubernetes.io/component: daemon}
  ports:
    - {name: http, port: 8470, targetPort: http}
