# A Ray cluster for Longtake on Kubernetes, under the KubeRay operator. See docs/scaling.md.
# It needs the image of infra/Dockerfile, the claims named below, and a secret:
#   kubectl create secret generic longtake --from-literal=ray-token="$(openssl rand -hex 32)"
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: longtake
spec:
  # `longtake index` runs here. It is the one writer of the memory, and takes no extraction.
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
      include-dashboard: "false"
    template:
      spec:
        containers:
          - &node
            name: ray
            image: longtake:latest
            imagePullPolicy: IfNotPresent
            env:
              - {name: RAY_AUTH_MODE, value: token}
              - name: RAY_AUTH_TOKEN
                valueFrom: {secretKeyRef: {name: longtake, key: ray-token}}
              - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
              - {name: LONGTAKE_RAY_ADDRESS, value: auto}
              - {name: LONGTAKE_MEMORY, value: /memory}
            # The operator's own probes ask an agent that comes only with Ray's dashboard.
            readinessProbe: &probe
              exec: {command: [sh, -c, 'ray health-check --address "$RAY_ADDRESS"']}
              initialDelaySeconds: 15
              periodSeconds: 30
              timeoutSeconds: 20
            livenessProbe: *probe
            resources:
              limits: {cpu: 4, memory: 8Gi}
            volumeMounts:
              - &archive {name: archive, mountPath: /archive, readOnly: true}
              - &models {name: models, mountPath: /root/.cache}
              - {name: memory, mountPath: /memory}
        volumes:
          # Every node opens the files itself, so these two must be mountable on many nodes.
          - &archive-claim {name: archive, persistentVolumeClaim: {claimName: longtake-archive}}
          - &models-claim {name: models, persistentVolumeClaim: {claimName: longtake-models}}
          # A block device: SQLite and the embedded stores are not safe on a network file system.
          - {name: memory, persistentVolumeClaim: {claimName: longtake-memory}}
  # Use one group or the other: where a cluster has GPUs, every worker asks for a share of one.
  workerGroupSpecs:
    - groupName: cpu
      replicas: 2
      minReplicas: 0
      maxReplicas: 100
      rayStartParams: {}
      template:
        spec:
          containers:
            - <<: *node
              resources:
                limits: {cpu: 8, memory: 12Gi}
              volumeMounts: [*archive, *models]
          volumes: [*archive-claim, *models-claim]
    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 100
      rayStartParams: {}
      template:
        spec:
          containers:
            - <<: *node
              resources:
                limits: {cpu: 16, memory: 48Gi, nvidia.com/gpu: 1}
              volumeMounts: [*archive, *models]
          volumes: [*archive-claim, *models-claim]
