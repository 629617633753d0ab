# Workers that share a Kafka topic and a state in S3. docs/operations.md has the steps.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: clickflock-workers
spec:
  replicas: 3
  # Each change of members is a rebalance, so replace one at a time and let the group settle.
  # Workers whose session or model settings differ refuse to run together: to change those, scale to 0 first.
  minReadySeconds: 15
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: clickflock, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: clickflock, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      # The links would be variables named CLICKFLOCK_*, like the settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: clickflock, app.kubernetes.io/component: worker}
      containers:
        - name: clickflock
          image: clickflock:0.1.0
          args: [worker, "kafka://kafka:9092/access-log", --state, "s3://your-bucket/clickflock"]
          envFrom:
            - secretRef: {name: clickflock}
          env:
            - name: CLICKFLOCK_WORKER__ADVERTISE
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - {name: CLICKFLOCK_KAFKA__CLIENT, value: confluent}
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
          # A rebalance makes every worker unready for some seconds, which should not empty the Service.
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
            failureThreshold: 12
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: clickflock-workers
spec:
  selector: {app.kubernetes.io/name: clickflock, app.kubernetes.io/component: worker}
  ports:
    - {name: http, port: 8470, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: clickflock-workers
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: clickflock, app.kubernetes.io/component: worker}
