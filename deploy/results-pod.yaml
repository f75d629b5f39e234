# Holds the results of load-job.yaml open for kubectl cp, which needs a running pod with tar.
apiVersion: v1
kind: Pod
metadata:
  name: evictbench-results
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  securityContext:
    runAsUser: 65532
  containers:
    - name: files
      image: busybox:1.37
      command: [sleep, "3600"]
      volumeMounts:
        - {name: results, mountPath: /results, readOnly: true}
  volumes:
    - name: results
      persistentVolumeClaim:
        claimName: evictbench-results
