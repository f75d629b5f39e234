# One load test, split among four pods. docs/load-test.md has the steps.
# Fill in the three variables with: envsubst '$IMAGE $TARGET $START_AT'
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: evictbench-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: evictbench-load
spec:
  completionMode: Indexed
  # Both of these must equal the N of --shard.
  completions: 4
  parallelism: 4
  # A second try would miss the start, and one shard's failure must not stop the others.
  backoffLimitPerIndex: 0
  template:
    metadata:
      labels:
        app: evictbench-load
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      # Time to write a partial result and to delete the keys.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app: evictbench-load
      containers:
        - name: load
          image: ${IMAGE}
          args:
            - load
            - ${TARGET}
            - --shared
            - --shard=$(SHARD)/4
            - --start-at=${START_AT}
            - --rate=100000
            - --connections=200
            - --duration=5m
            - --metrics-addr=:9100
            - --out=/results/shard-$(SHARD).json
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: evictbench, key: password, optional: true}
          ports:
            - {name: metrics, containerPort: 9100}
          # No CPU limit: throttling would be measured as latency.
          resources:
            requests: {cpu: "1", memory: 128Mi}
            limits: {memory: 512Mi}
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: evictbench-results
