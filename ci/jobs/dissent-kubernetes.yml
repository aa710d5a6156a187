# A campaign as an indexed Job, and its merge. Build an image that has `cargo dissent bundle`'s folder
# as /bundle, with CA certificates, and set it below. Make a Secret named dissent with DISSENT_STORE
# (s3://BUCKET/PREFIX) and the AWS_ variables, and a claim named dissent-report. Then, each night:
#
#   kubectl delete -f THIS_FILE --ignore-not-found
#   sed "s/NIGHT/$(date -u +%F)/" THIS_FILE | kubectl create -f -
#   until kubectl get job dissent-shards -o jsonpath='{.status.conditions[*].type}' | grep -qE 'Complete|Failed'; do sleep 60; done
#   kubectl patch job dissent-merge -p '{"spec": {"suspend": false}}'
apiVersion: batch/v1
kind: Job
metadata:
  name: dissent-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A pod that is tried again resumes from the store.
  backoffLimitPerIndex: 2
  activeDeadlineSeconds: 10800
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      containers:
        - name: dissent
          image: registry.example.com/dissent-bundle:latest
          # The shell passes SIGTERM on. Findings are for the merge to report.
          command:
            - /bin/sh
            - -c
            - |
              /bundle/cargo-dissent campaign --time 1h --shard "$((JOB_COMPLETION_INDEX + 1))/4" --jobs 2 \
                --store "$DISSENT_STORE" --id NIGHT --state /tmp/state &
              trap 'kill $!; wait $!; exit 3' TERM
              wait $! || [ $? = 1 ]
          envFrom:
            - secretRef:
                name: dissent
          resources:
            requests:
              cpu: "2"
              memory: 6Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: dissent-merge
spec:
  suspend: true
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: dissent
          image: registry.example.com/dissent-bundle:latest
          command: [/bundle/cargo-dissent, merge, --store, $(DISSENT_STORE), --id, NIGHT, --state, /tmp/state, --out, /report]
          envFrom:
            - secretRef:
                name: dissent
          volumeMounts:
            - name: report
              mountPath: /report
      volumes:
        - name: report
          persistentVolumeClaim:
            claimName: dissent-report
